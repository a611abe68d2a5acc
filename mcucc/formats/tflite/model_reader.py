"""Turns a document into a Model, and checks that indices are in range, and each tensor is written once before use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mcucc.formats.damage import damaged, quoted
from mcucc.formats.tflite.compression import DECODE, compressed_tensors, decoded_by_metadata
from mcucc.formats.tflite.custom_options import decode_options
from mcucc.formats.tflite.opcodes import builtin_name
from mcucc.formats.tflite.options import typed_options
from mcucc.formats.tflite.schema import Document, Schema
from mcucc.formats.tflite.tensor_reader import label_of, read_data, read_tensor
from mcucc.ir import ABSENT, Array, DType, Graph, Model, Node, Origin, Signature, Tensor
from mcucc.ir.options import CustomOptions
from mcucc.util import limits
from mcucc.util.errors import ModelError, Unsupported
from mcucc.util.limits import check_limit

SUBGRAPH_SUFFIX = "_subgraph_index"
EXPANDED = (
    "The model's weights were compressed by TFLM's tool. mcucc expands them at compile time, so they take as much "
    "flash as before compression, and no time or RAM to decode."
)


def read_model(document: Document, schema: Schema) -> Model:
    reader = _ModelReader(document, schema)
    graphs = [reader.graph(index, ()) for index in range(len(document["subgraphs"]))]
    signatures = [_signature(table, graphs) for table in document.get("signature_defs", ())]
    is_compressed = reader.compressed or any(node.op == DECODE for graph in graphs for node in graph.nodes)
    notes = (EXPANDED,) if is_compressed else ()
    return Model(graphs, signatures, document.get("description", ""), notes=notes)


def _item(items: Sequence[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(items):
        raise damaged(f"it refers to {what} {index}, and has only {len(items)}")
    return items[index]


def _signature(table: Document, graphs: list[Graph]) -> Signature:
    graph = _item(graphs, table["subgraph_index"], "subgraph")

    def positions(entries: list[Document], tensors: list[Tensor]) -> dict[str, int]:
        # Tools that edit a graph leave its signature stale. The interpreters run such a model, by position.
        known = {tensor.source_index: position for position, tensor in reversed(list(enumerate(tensors)))}
        return {e.get("name", ""): known[e["tensor_index"]] for e in entries if e["tensor_index"] in known}

    inputs = positions(table.get("inputs", []), graph.inputs)
    return Signature(table.get("signature_key", ""), graph, inputs, positions(table.get("outputs", []), graph.outputs))


class _ModelReader:
    def __init__(self, document: Document, schema: Schema) -> None:
        self.document = document
        self.schema = schema
        self.graphs: dict[int, Graph] = {}
        self.totals: Counter[str] = Counter()
        # The size of each graph, if every subgraph that it calls were written out in it.
        self.operators: dict[Graph, int] = {}
        self.operands: dict[Graph, int] = {}
        self.depths: dict[Graph, int] = {}
        self.compressed: dict[tuple[int, int], Document] = {}
        for entry in document.get("metadata", ()):
            if entry.get("name") == "COMPRESSION_METADATA":
                self.compressed = compressed_tensors(self.buffer(entry["buffer"]))
                break

    def buffer(self, index: int) -> Array:
        buffer: Document = _item(self.document.get("buffers") or [{}], index, "buffer")
        return np.asarray(buffer.get("data", np.zeros(0, np.uint8)))

    def spend(self, amount: int, limit: int, what: str) -> None:
        """Counts work against a limit before it is done."""
        self.totals[what] += amount
        check_limit(self.totals[what], limit, what)

    def spend_values(self, count: int) -> None:
        self.spend(count, limits.MAX_LISTED_VALUES, "scales and values of options")

    def graph(self, index: int, callers: tuple[int, ...]) -> Graph:
        if index in callers:
            raise ModelError(f"Subgraph {index} calls itself. Recursion has no fixed size, so mcucc cannot compile it.")
        check_limit(len(callers), limits.MAX_NESTING, "levels of nested subgraphs")
        if index not in self.graphs:
            table = _item(self.document["subgraphs"], index, "subgraph")
            check_limit(len(table.get("operators", ())), limits.MAX_OPERATORS, "operators")
            self.graphs[index] = _GraphReader(self, table, (*callers, index)).read()
            self.measure(self.graphs[index])
        return self.graphs[index]

    def measure(self, graph: Graph) -> None:
        called = [callee for node in graph.nodes for callee in node.graphs.values()]
        operands = len(graph.inputs + graph.outputs) + sum(len(node.inputs + node.outputs) for node in graph.nodes)
        self.operators[graph] = len(graph.nodes) + sum(self.operators[callee] for callee in called)
        self.operands[graph] = operands + sum(self.operands[callee] for callee in called)
        self.depths[graph] = max((self.depths[callee] + 1 for callee in called), default=0)
        check_limit(self.operators[graph], limits.MAX_OPERATORS, "operators, counting a subgraph's at each call")
        check_limit(self.operands[graph], limits.MAX_OPERANDS, "operands")
        check_limit(self.depths[graph], limits.MAX_NESTING, "levels of nested subgraphs")


class _GraphReader:
    """Only the tensors that the graph uses are read, so that leftovers in the file do no harm."""

    def __init__(self, model: _ModelReader, table: Document, path: tuple[int, ...]) -> None:
        self.model = model
        self.table = table
        self.path = path
        self.tensors: dict[int, Tensor] = {}

    def read(self) -> Graph:
        inputs = [self.written(index, "an input") for index in self.indices(self.table, "inputs")]
        nodes = [self.node(table, index) for index, table in enumerate(self.table.get("operators", ()))]
        outputs = [self.operand(index, "an output") for index in self.indices(self.table, "outputs")]
        return Graph(inputs, outputs, nodes, self.table.get("name", ""))

    def tensor_table(self, index: int) -> Any:
        return _item(self.table.get("tensors", ()), index, "tensor")

    def indices(self, table: Document, key: str) -> list[int]:
        self.model.spend(len(table.get(key, ())), limits.MAX_OPERANDS, "operands")
        return [int(index) for index in table.get(key, ())]

    def new_tensor(self, index: int) -> Tensor:
        table = self.tensor_table(index)
        self.model.spend_values(len(table.get("quantization", {}).get("scale", ())))
        try:
            return read_tensor(table, index)
        except ModelError:
            if index in self.builtins_tensors:
                raise
            # Custom operators may keep what they like in the quantisation of a tensor that only they use.
            return read_tensor(table | {"quantization": {}}, index)

    @cached_property
    def builtins_tensors(self) -> set[int]:
        """The indices of the graph's inputs and outputs, and of every tensor that a builtin operator uses."""
        users = [
            self.table,
            *(each for each in self.table.get("operators", ()) if self.operator_name(each) != "CUSTOM"),
        ]
        return {i for each in users for key in ("inputs", "outputs", "intermediates") for i in self.indices(each, key)}

    def operator_code(self, table: Document) -> Any:
        return _item(self.model.document.get("operator_codes", ()), table["opcode_index"], "operator code")

    def operator_name(self, table: Document) -> str:
        return builtin_name(self.operator_code(table), self.model.schema)

    def written(self, index: int, writer: str) -> Tensor:
        if index in self.tensors:
            raise damaged(f"{label_of(self.tensors[index])} is {writer}, but already has a value")
        self.tensors[index] = self.new_tensor(index)
        return self.tensors[index]

    def operand(self, index: int, reader: str, may_be_blank: bool = False) -> Tensor:
        if index in self.tensors:
            return self.tensors[index]
        table = self.tensor_table(index)
        tensor = self.tensors[index] = self.new_tensor(index)
        if table.get("external_buffer"):
            raise ModelError(f"The weights of {label_of(tensor)} are in another file. Export the model as one file.")
        raw = self.model.buffer(table["buffer"])
        self.model.spend(tensor.nbytes, limits.MAX_CONSTANT_BYTES, "bytes of constants")
        if entry := self.model.compressed.get((self.path[-1], index)):
            try:
                tensor.data = decoded_by_metadata(tensor, raw, entry, self.model.buffer(entry["value_buffer"]))
            except Unsupported as cause:
                raise ModelError(f"mcucc cannot expand {label_of(tensor)}: {cause}.") from None
        elif len(raw) or (tensor.size == 0 or "sparsity" in table) and not tensor.is_variable:
            tensor.data = read_data(tensor, table, raw)
        elif may_be_blank:  # Some custom operators take blank tensors as their working memory.
            tensor.is_variable = True
        elif not tensor.is_variable:
            raise damaged(f"{label_of(tensor)} is {reader}, but has no data and no earlier operator computes it")
        return tensor

    def custom_operand(self, index: int, reader: str) -> Tensor:
        """A constant that does not fit its own type and shape is given to a custom operator as plain bytes.

        Only the operator's author knows what such bytes mean. A builtin operator that reads them is still refused.
        """
        try:
            return self.operand(index, reader, may_be_blank=True)
        except ModelError:
            table = self.tensor_table(index)
            raw = self.model.buffer(table["buffer"])
            if not len(raw) or (self.path[-1], index) in self.model.compressed:
                raise
        self.tensors.pop(index, None)
        self.model.spend(len(raw), limits.MAX_CONSTANT_BYTES, "bytes of constants")
        return Tensor(table.get("name", ""), DType.UINT8, raw.shape, data=raw, is_variable=table["is_variable"])

    def node(self, table: Document, index: int) -> Node:
        node = Node(self.operator_name(table), [], [])
        if node.op == "CUSTOM":
            name = self.operator_code(table).get("custom_code") or "CUSTOM"
            node.op = name if name.isprintable() and len(name) <= 200 else quoted(name)
            raw = bytes(table.get("custom_options", b""))
            node.options = CustomOptions(fields=decode_options(raw, self.model.spend_values), raw=raw)
        else:
            self.read_options(node, table)
        origin = Origin(node.op, index, self.path[-1])
        node.origins = (origin,)
        operand = self.custom_operand if node.is_custom else self.operand
        node.inputs = [ABSENT if i == -1 else operand(i, f"read by {origin}") for i in self.indices(table, "inputs")]
        outputs = self.indices(table, "outputs")
        if node.is_custom and (shared := set(outputs).intersection(table.get("inputs", ())) & self.tensors.keys()):
            raise ModelError(
                f"In the model, {origin} writes its own input, {label_of(self.tensors[min(shared)])}, which mcucc does "
                "not compile. Give the operator an output of its own."
            )
        node.outputs = [self.written(i, f"written by {origin}") for i in outputs]
        for tensor in node.outputs:
            tensor.is_variable &= node.is_custom  # Only CIRCULAR_BUFFER and its like build on their last output.
        node.intermediates = [self.new_tensor(i) for i in self.indices(table, "intermediates")]
        return node

    def read_options(self, node: Node, table: Document) -> None:
        schema = self.model.schema
        name = schema.options_tables.get(node.op)
        if name is None:
            return
        union = schema.options_field(name)
        stored = schema.defaults(name) | (table.get(union, {}) if table[f"{union}_type"] == name else {})
        values: Document = {}
        for key, field in schema.tables[name].items():
            if key.endswith(SUBGRAPH_SUFFIX):
                node.graphs[key.removesuffix(SUBGRAPH_SUFFIX)] = self.model.graph(stored[key], self.path)
            elif field.is_vector:
                self.model.spend_values(len(stored.get(key, ())))
                values[key] = tuple(schema.named(field, each) for each in np.asarray(stored.get(key, ())).tolist())
            else:
                values[key] = stored.get(key, "")
        node.options = typed_options(node.op, values)
