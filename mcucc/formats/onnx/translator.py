"""Goes through an ONNX graph node by node, and gathers every cause for which it is refused."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto

from mcucc.formats.damage import quoted
from mcucc.formats.onnx.builder import Builder, Value
from mcucc.formats.onnx.functions import called_nodes, standard_function
from mcucc.formats.onnx.hybrid_layers import with_hybrid_layers
from mcucc.formats.onnx.integer_graph import compute_in_integers
from mcucc.formats.onnx.interface import declared, finish_outputs
from mcucc.formats.onnx.operators import READERS
from mcucc.formats.onnx.protos import all_graphs, domain_of, needed_names, value_names
from mcucc.formats.onnx.refusals import Refused, missing_operator
from mcucc.formats.onnx.table import Results
from mcucc.formats.onnx.tensors import read_tensor
from mcucc.ir import Graph, Node, Origin, Tensor
from mcucc.ir.sources import pass_sources_back
from mcucc.util import limits
from mcucc.util.errors import ModelError, Unsupported, require
from mcucc.util.limits import check_limit

MAX_WORK = 60_000
"""Nodes of either kind that are looked at. Most of an ONNX file's are shape arithmetic, which leaves no operator."""
MAX_CALL_DEPTH = 4 * limits.MAX_NESTING
"""Functions and subgraphs together."""


@dataclass(frozen=True)
class OnnxTranslator:
    """An `ir.graph.Translator`."""

    model: ModelProto

    def __call__(self, graph: Graph, resolve: Callable[[Node], None], *, for_tflite: bool) -> list[str]:
        model = self.model
        walk = _Walk(model, resolve, for_tflite)
        b = walk.builder
        try:
            with np.errstate(all="ignore"):
                scope = {tensor.name: tensor for tensor in graph.inputs}
                results = walk.graph(model.graph, scope, [each.name for each in model.graph.output])
        except Refused as refusal:
            raise ModelError(*refusal.sentences()) from None
        graph.nodes = b.nodes
        graph.outputs = finish_outputs(b, model.graph.output, results)
        operators = {origin for each in graph.walk() for node in each.nodes for origin in node.origins}
        check_limit(len(operators), limits.MAX_OPERATORS, "operators")
        notes = compute_in_integers(graph, b.stored)
        pass_sources_back(graph.nodes)
        return b.notes + notes


class _Walk:
    def __init__(self, model: ModelProto, resolve: Callable[[Node], None], for_tflite: bool) -> None:
        def counted(node: Node) -> None:
            self.count_work()
            resolve(node)

        self.opsets = {domain_of(each.domain): each.version for each in model.opset_import}
        self.builder = Builder(counted, self.subgraph, for_tflite, self.opsets.get("", 0))
        self.functions = {(domain_of(each.domain), each.name, each.overload): each for each in model.functions}
        self.graphs = [model.graph, *all_graphs(model.graph.node)]
        self.declared = {each.name: each for each in (*model.graph.value_info, *model.graph.output)}
        self.indices = {name: index for index, name in enumerate(value_names(model.graph))}
        self.scope: ChainMap[str, Value | None] = ChainMap()
        """None stands for the output of a node that was refused."""
        self.work = self.depth = 0

    def count_work(self) -> None:
        self.work += 1
        check_limit(self.work, MAX_WORK, "operators, with functions and loops spelt out")

    def subgraph(self, graph: GraphProto, inputs: Sequence[Value], outputs: Sequence[str]) -> list[Value]:
        require(len(inputs) == len(graph.input), f"its subgraph takes {len(graph.input)} inputs, not {len(inputs)}")
        return self.graph(graph, {each.name: value for each, value in zip(graph.input, inputs, strict=True)}, outputs)

    def graph(self, graph: GraphProto, inputs: Mapping[str, Value], outputs: Sequence[str]) -> list[Value]:
        needed, refused = needed_names(graph.node, outputs), Refused()
        values: dict[str, Value | None] = {}
        for proto in (each for each in graph.initializer if each.name in needed):
            try:
                values[proto.name] = self.builder.widened(read_tensor(proto))
            except Unsupported as cause:
                values[proto.name] = None
                refused.general.append(f"The constant {quoted(proto.name)} cannot be read: {cause}.")
        number = next((index for index, each in enumerate(self.graphs) if each is graph), None)
        nodes = with_hybrid_layers(graph.node, values)
        return self.body(nodes, self.scope.new_child(values | dict(inputs)), outputs, number, refused)

    def body(
        self,
        nodes: Sequence[NodeProto],
        scope: ChainMap[str, Value | None],
        outputs: Sequence[str],
        number: int | None,
        refused: Refused,
    ) -> list[Value]:
        """`number` is the subgraph's. Without one, the nodes are a function's, and count as the node that calls it."""
        check_limit(self.depth, MAX_CALL_DEPTH, "subgraphs and functions inside one another")
        b, needed = self.builder, needed_names(nodes, outputs)
        outer = self.scope, self.depth, b.origin, b.wanted
        self.scope, self.depth = scope, self.depth + 1
        try:
            for index, node in enumerate(nodes):
                self.count_work()
                b.wanted = [name in needed for name in node.output]
                if any(b.wanted):
                    b.origin = outer[2] if number is None else _origin(node, index, number)
                    self.node(node, refused, is_named=number == 0)
        finally:
            self.scope, self.depth, b.origin, b.wanted = outer
        refused.general += (f"The model file is damaged: no node gives {quoted(n)}." for n in outputs if n not in scope)
        results = [scope.get(name) for name in outputs]
        if refused or None in results:
            raise refused
        return [result for result in results if result is not None]

    def node(self, node: NodeProto, refused: Refused, *, is_named: bool) -> None:
        origin, wanted, first = self.builder.origin, self.builder.wanted, len(self.builder.nodes)
        results: Results = ()
        try:
            results = self.results(node)
            missing = [
                at for at, is_read in enumerate(wanted) if is_read and (*results, None)[at:][:1] in ((), (None,))
            ]
            require(not missing, f"its output {missing and missing[0]} is not supported")
        except Refused as inner:
            refused.extend(inner)
        except Unsupported as cause:
            refused.add(origin, str(cause))
        except (ValueError, IndexError, ArithmeticError):
            # An operator's function takes for granted what ONNX's specification demands of ranks and lengths.
            refused.add(origin, "the shapes of its inputs and its attributes do not fit together")
        made = {tensor for each in self.builder.nodes[first:] for tensor in each.outputs}
        for position, name in enumerate(node.output):
            result = results[position] if position < len(results) else self.stand_in(name) if is_named else None
            self.scope[name] = result
            if isinstance(result, Tensor) and result in made and is_named:
                result.name, result.source_index = name, self.indices[name]

    def stand_in(self, name: str) -> Tensor | None:
        """For the output of a refused node, so that the nodes after it are checked too if the file has its shape."""
        with suppress(Unsupported):
            tensor = declared(self.declared.get(name, ValueInfoProto()))
            # Integers may be shape arithmetic, which would be constant once the node is cured.
            if not tensor.dynamic_axes and tensor.dtype.numpy.kind == "f":
                return tensor
        return None

    def results(self, node: NodeProto) -> Results:
        domain, b = domain_of(node.domain), self.builder
        attributes = {each.name: each for each in node.attribute}
        for name in filter(None, node.input):
            require(name in self.scope, f"the file is damaged: no earlier node gives its input {quoted(name)}")
        inputs = [self.scope[name] if name else None for name in node.input]
        is_known = all(self.scope[name] is not None for name in node.input if name)
        function = self.functions.get((domain, node.op_type, node.overload))
        if not function and (reader := READERS.get((domain, node.op_type))):
            refused = Refused()
            for cause in reader.attribute_causes(attributes):
                refused.add(b.origin, cause)
            if refused or not is_known:
                raise refused
            return reader.read(b, inputs, attributes)
        opset = self.opsets.get(domain, 1)
        function = function or standard_function(node, opset, inputs if is_known else None)
        if function is None:
            raise Unsupported(missing_operator(domain, node.op_type))
        if not is_known:
            raise Refused
        return self.call(function, inputs, attributes)

    def call(
        self, function: FunctionProto, inputs: Iterable[Value | None], attributes: Mapping[str, AttributeProto]
    ) -> Results:
        b = self.builder
        given = {name: value for name, value in zip(function.input, inputs, strict=False) if value is not None}
        outputs = [name for name, is_read in zip(function.output, b.wanted, strict=False) if is_read]
        outer_opset = b.opset
        b.opset = next((each.version for each in function.opset_import if not domain_of(each.domain)), b.opset)
        try:
            nodes = called_nodes(function, given, attributes)
            results = dict(zip(outputs, self.body(nodes, ChainMap(dict(given)), outputs, None, Refused()), strict=True))
        finally:
            b.opset = outer_opset
        return tuple(results.get(name) for name in function.output)


def _origin(node: NodeProto, index: int, subgraph: int) -> Origin:
    op = node.op_type if node.op_type.isidentifier() and node.op_type.isascii() else quoted(node.op_type)
    return Origin(op[:60], index, subgraph, quoted(node.name) if node.name else "")
