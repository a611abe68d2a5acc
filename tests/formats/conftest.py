import numpy as np
import pytest

from mcucc.formats import open_model, write_tflite
from mcucc.formats.tflite.binary_writer import write_binary
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import DType, Graph, Model, Node, Quantization, Signature, Tensor
from mcucc.ir.options import FullyConnectedOptions, SoftmaxOptions


@pytest.fixture
def dense():
    """A FULLY_CONNECTED layer and a SOFTMAX. The tensors are x, weights, bias, logits and y, in that order."""
    scales = tuple(np.float32([0.0123456789, 0.02]).tolist())
    x = Tensor("x", DType.INT8, (1, 4), Quantization.per_tensor(0.5, -3), dynamic_axes=(0,))
    weights = Tensor.constant("weights", np.int8([[1, -2, 3, 0], [0, 0, -127, 8]]), Quantization(scales, (0, 0)))
    bias = Tensor.constant("bias", np.int32([70, -9]), Quantization(tuple(s / 2 for s in scales), (0, 0)))
    logits = Tensor("logits", DType.INT8, (1, 2), Quantization.per_tensor(0.25))
    y = Tensor("y", DType.INT8, (1, 2), Quantization.per_tensor(1 / 256, -128))
    nodes = [
        Node("FULLY_CONNECTED", [x, weights, bias], [logits], FullyConnectedOptions(activation="RELU6")),
        Node("SOFTMAX", [logits], [y], SoftmaxOptions()),
    ]
    graph = Graph([x], [y], nodes, "main")
    signature = Signature("serving_default", graph, {"features": 0}, {"scores": 0})
    return write_tflite(Model([graph], [signature], 'Größe "*/ // \\'))


@pytest.fixture
def edited(dense):
    """The dense model after changes to its document, given as {"subgraphs.0.inputs": value}."""

    def edit(changes, format_name="tflite"):
        document = open_model(dense).document
        for path, value in changes.items():
            *parents, last = (
                path.replace("tensor.", "subgraphs.0.tensors.").replace("op.", "subgraphs.0.operators.").split(".")
            )
            table = document
            for key in parents:
                table = table[int(key)] if key.isdigit() else table[key]
            table[int(last) if last.isdigit() else last] = value
        schema = load_schema(format_name)
        return write_binary(restricted(document, "Model", schema), schema)

    return edit


def restricted(table, name, schema):
    """Without the fields that only the other schema has."""
    fields = schema.tables[name]
    return {
        key: [restricted(each, fields[key].element, schema) for each in value]
        if key in ("subgraphs", "tensors")
        else value
        for key, value in table.items()
        if key in fields
    }
