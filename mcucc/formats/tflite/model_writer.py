"""A Model to a document."""

from __future__ import annotations

import numpy as np

from mcucc.formats.tflite.custom_options import encode_options
from mcucc.formats.tflite.model_reader import SUBGRAPH_SUFFIX
from mcucc.formats.tflite.opcodes import opcode_fields
from mcucc.formats.tflite.options import options_table
from mcucc.formats.tflite.schema import Document, Schema
from mcucc.ir import ABSENT, Array, DType, Graph, Model, Node, Signature, Tensor
from mcucc.ir.options import CustomOptions

TFLITE_VERSION = 3
# Interpreters accept version 1 of every other operator, whatever its types and options.
_FIRST_VERSIONS = {"BROADCAST_TO": 2}


def model_document(model: Model, schema: Schema) -> Document:
    return _Writer(model, schema).document()


class _Writer:
    def __init__(self, model: Model, schema: Schema) -> None:
        self.model = model
        self.schema = schema
        called = (graph for root in model.graphs for graph in root.walk())
        self.graphs = list(dict.fromkeys([*model.graphs, *called]))
        self.codes: list[Document] = []
        self.buffers: list[Document] = [{}]

    def document(self) -> Document:
        return {
            "version": TFLITE_VERSION,
            "subgraphs": [self.subgraph(graph) for graph in self.graphs],
            "operator_codes": self.codes,
            "buffers": self.buffers,
            "description": self.model.description,
            "signature_defs": [self.signature(signature) for signature in self.model.signatures],
        }

    def subgraph(self, graph: Graph) -> Document:
        indices = _tensor_indices(graph)
        return {
            "name": graph.name,
            "tensors": [self.tensor(tensor) for tensor in graph.tensors()],
            "inputs": [indices[tensor] for tensor in graph.inputs],
            "outputs": [indices[tensor] for tensor in graph.outputs],
            "operators": [self.operator(node, indices) for node in graph.nodes],
        }

    def tensor(self, tensor: Tensor) -> Document:
        table = {
            "name": tensor.name,
            "type": tensor.dtype.name,
            "shape": tensor.shape,
            "has_rank": True,
            "is_variable": tensor.is_variable,
            "buffer": len(self.buffers),
        }
        self.buffers.append({} if tensor.data is None else {"data": _stored_bytes(tensor)})
        if tensor.dynamic_axes:
            table["shape_signature"] = [-1 if axis in tensor.dynamic_axes else n for axis, n in enumerate(tensor.shape)]
        if quantization := tensor.quantization:
            table["quantization"] = {
                "scale": quantization.scales,
                "zero_point": quantization.zero_points,
                "quantized_dimension": quantization.axis,
            }
        return table

    def operator(self, node: Node, indices: dict[Tensor, int]) -> Document:
        table: Document = {
            "inputs": [indices[tensor] for tensor in node.inputs],
            "outputs": [indices[tensor] for tensor in node.outputs],
        }
        if node.intermediates:
            table["intermediates"] = [indices[tensor] for tensor in node.intermediates]
        if not node.is_custom:
            code = opcode_fields(node.op, self.schema) | {"version": _FIRST_VERSIONS.get(node.op, 1)}
            table |= self.options(node)
        else:
            code = opcode_fields("CUSTOM", self.schema) | {"custom_code": node.op}
            custom = node.options_as(CustomOptions)
            if custom.raw or custom.fields:
                table["custom_options"] = np.frombuffer(custom.raw or encode_options(custom.fields), np.uint8)
        if code not in self.codes:
            self.codes.append(code)
        return table | {"opcode_index": self.codes.index(code)}

    def options(self, node: Node) -> Document:
        name = self.schema.options_tables.get(node.op, "")
        fields = self.schema.tables.get(name, {})
        options: Document = options_table(node, fields) | {
            role + SUBGRAPH_SUFFIX: self.graphs.index(g) for role, g in node.graphs.items()
        }
        if not name:
            return {}
        table: Document = {}
        for key, value in options.items():
            if not fields[key].is_vector:
                table[key] = value
            elif len(value):
                table[key] = [self.schema.stored(fields[key], each) for each in value]
        union = self.schema.options_field(name)
        return {f"{union}_type": name, union: table}

    def signature(self, signature: Signature) -> Document:
        graph = signature.graph
        indices = _tensor_indices(graph)

        def entries(positions: dict[str, int], tensors: list[Tensor]) -> list[Document]:
            return [{"name": name, "tensor_index": indices[tensors[at]]} for name, at in positions.items()]

        return {
            "signature_key": signature.key,
            "subgraph_index": self.graphs.index(graph),
            "inputs": entries(signature.inputs, graph.inputs),
            "outputs": entries(signature.outputs, graph.outputs),
        }


def _tensor_indices(graph: Graph) -> dict[Tensor, int]:
    return {tensor: index for index, tensor in enumerate(graph.tensors())} | {ABSENT: -1}


def _stored_bytes(tensor: Tensor) -> Array:
    raw = np.ascontiguousarray(tensor.value, tensor.dtype.numpy).ravel().view(np.uint8)
    if tensor.dtype is DType.INT4:
        halves = np.pad(raw & 15, (0, len(raw) % 2))
        return np.asarray(halves[::2] | halves[1::2] << 4)
    return raw
