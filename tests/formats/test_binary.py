"""Sound binary models, tidy and untidy."""

import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as bindings
from ai_edge_litert.interpreter import Interpreter

from mcucc.formats import load, write_circle, write_tflite
from mcucc.formats.tflite.custom_options import decode_options
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import ABSENT, DType, Graph, Model, Node, Origin, Tensor
from mcucc.ir.options import CustomOptions, FullyConnectedOptions, MatMulOptions


def floats(*shape):
    return Tensor("", DType.FLOAT32, shape)


def single(node):
    return Model([Graph([t for t in node.operands if t.data is None], node.outputs, [node])])


def run_in_litert(content, *inputs):
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def test_a_model_reads_back(dense):
    model = load(dense)
    layer = model.graphs[0].nodes[0]
    x, weights, _ = layer.inputs
    assert layer.origins == (Origin("FULLY_CONNECTED", 0),)
    assert layer.options == FullyConnectedOptions(activation="RELU6")
    assert (x.shape, x.dynamic_axes, x.scale, x.zero_point) == ((1, 4), (0,), 0.5, -3)
    assert (weights.value.tolist(), weights.source_index) == ([[1, -2, 3, 0], [0, 0, -127, 8]], 1)
    assert (model.signatures[0].inputs, model.signatures[0].outputs) == ({"features": 0}, {"scores": 0})


def test_litert_runs_it_by_its_signature_and_buffers_are_aligned(dense):
    scores = Interpreter(model_content=dense).get_signature_runner()(features=np.int8([[-3] * 4]))["scores"]
    assert scores.tolist() == [[31, -31]]  # The softmax of the biases, rounded to 0.5 and clamped to 0.
    assert dense.index(bytes([1, 254, 3, 0])) % 16 == dense.index(struct.pack("<ii", 70, -9)) % 16 == 0


def test_every_builtin_is_written_with_its_opcode():
    schema = load_schema("tflite")
    calls = {op for op, table in schema.options_tables.items() if any("subgraph" in f for f in schema.tables[table])}
    names = [name for name in schema.values["BuiltinOperator"] if name not in calls]
    content = write_tflite(Model([Graph([], [], [Node(name, [], []) for name in names])]))
    codes = bindings.ModelT.InitFromPackedBuf(content).operatorCodes
    assert [code.builtinCode for code in codes] == [getattr(bindings.BuiltinOperator, name) for name in names]
    assert [node.op for node in load(content).graphs[0].nodes] == names


def test_subgraphs_are_written_and_linked():
    a, b, c, go = floats(1), floats(1), floats(1), Tensor("", DType.BOOL, (1,))
    cond = Graph([a], [go], [Node("LESS", [a, Tensor.constant("", np.float32([100]))], [go])], "cond")
    body = Graph([b], [c], [Node("ADD", [b, b], [c])], "body")
    content = write_tflite(single(Node("WHILE", [floats(1)], [floats(1)], graphs={"cond": cond, "body": body})))
    assert run_in_litert(content, np.float32([3])) == 192
    graphs = load(content).graphs[0].nodes[0].graphs
    assert {role: graph.nodes[0].origins for role, graph in graphs.items()} == {
        "cond": (Origin("LESS", 0, 1),),
        "body": (Origin("ADD", 0, 2),),
    }


def test_int4_is_packed_low_half_first():
    packed = Tensor("", DType.INT4, (3,), data=np.int8([-8, 7, -1]))
    content = write_tflite(Model([Graph([], [packed], [])]))
    assert bindings.ModelT.InitFromPackedBuf(content).buffers[1].data.tolist() == [0x78, 0x0F]
    assert load(content).graphs[0].outputs[0].value.tolist() == [-8, 7, -1]


def test_custom_options():
    options = {"size": 3, "gain": 0.5, "name": "hann", "taps": (1, 2), "on": True}
    node = (
        load(write_tflite(single(Node("Window", [floats(1), ABSENT], [floats(1)], CustomOptions(fields=options)))))
        .graphs[0]
        .nodes[0]
    )
    assert (node.op, node.options.fields, node.inputs[1]) == ("Window", options, ABSENT)
    for other in (b"", b"\1\2\3\4", b"\0\0\0\x24\x01", b"\xff" * 9 + b"\x27\x08"):
        assert decode_options(other, lambda _: None) == {}


def test_circle_uses_tflite_names_for_shared_options():
    model = single(
        Node("BATCH_MATMUL", [floats(2, 2), floats(2, 2)], [floats(2, 2)], MatMulOptions(transposes_right=True))
    )
    assert load(write_circle(model)).graphs[0].nodes[0].options.transposes_right is True


@pytest.mark.parametrize(
    "changes",
    [
        {"operator_codes.0.builtin_code": "ADD"},
        {"operator_codes.0.deprecated_builtin_code": 0},
        {"tensor.2.quantization.quantized_dimension": 3},
        {"tensor.1.quantization.zero_point": [0]},
        {"tensor.1.quantization.zero_point": []},
        {"tensor.0.shape": [-1, 4], "tensor.0.shape_signature": []},
        {"tensor.0.buffer": 2},
    ],
)
def test_untidy_files_mean_the_same(dense, edited, changes):
    assert write_tflite(load(edited(changes))) == write_tflite(load(dense))


def test_the_wrong_options_table_gives_defaults(edited):
    changes = {"op.0.builtin_options_type": "AddOptions", "op.0.builtin_options": {"fused_activation_function": "RELU"}}
    assert load(edited(changes)).graphs[0].nodes[0].options.activation == "NONE"


def test_a_buffer_stored_by_offset(edited):
    content = edited({"buffers.2": {"offset": 4096, "size": 8}}).ljust(4096, b"\0") + bytes(range(8))
    assert load(content).graphs[0].nodes[0].inputs[1].value.tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_sparse_blocks_are_expanded(edited, order):
    rows = {
        "format": "SPARSE_CSR",
        "array_segments_type": "Uint8Vector",
        "array_segments": {"values": [0, 1, 2]},
        "array_indices_type": "Uint16Vector",
        "array_indices": {"values": [1, 0]},
    }
    sparsity = {
        "traversal_order": order,
        "block_map": [1],
        "dim_metadata": [{"dense_size": 2}, rows, {"dense_size": 2}],
    }
    weights = load(edited({"tensor.1.sparsity": sparsity, "buffers.2.data": [1, 2, 3, 4]})).graphs[0].nodes[0].inputs[1]
    by_rows, by_columns = [[0, 0, 1, 2], [3, 4, 0, 0]], [[0, 0, 3, 4], [1, 2, 0, 0]]
    assert weights.value.tolist() == (by_rows if order[0] == 0 else by_columns)
