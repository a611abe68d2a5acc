"""Checks each node against its operator and infers its shapes. A node whose inputs are constant is computed now.

It goes on after a refusal, so that the user sees every cause at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from mcucc.ir import Graph, Node, Shape, Tensor
from mcucc.ops import OPERATORS, Operator
from mcucc.ops.control.folding import folded_values
from mcucc.ops.control.variables import VARIABLE_OPERATORS
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.resolve import constraints
from mcucc.passes.resolve.calls import bind_arguments, separate_invariants
from mcucc.passes.resolve.foreign import foreign_cause
from mcucc.passes.resolve.inlining import Inliner
from mcucc.passes.resolve.inputs import fix_input_shapes
from mcucc.passes.resolve.list_updates import recover_list_updates
from mcucc.passes.resolve.narrow_weights import NarrowWeights
from mcucc.passes.resolve.refusals import Refusals
from mcucc.passes.resolve.tensor_lists import TensorLists
from mcucc.passes.resolve.variables import Variables
from mcucc.util import limits
from mcucc.util.errors import ModelError, Unsupported


def resolve(graph: Graph, input_shapes: Mapping[str, Shape]) -> list[str]:
    """Returns notes for the user."""
    for each in reversed(list(graph.walk())):
        separate_invariants(each)
        recover_list_updates(each)
    resolver = Resolver(graph, stored_shapes_hold=not input_shapes)
    for tensor, reason in fix_input_shapes(graph, input_shapes):
        resolver.refusals.add(reason)
        resolver.unknown.add(tensor)
    resolver.graph(graph)
    for position, tensor in enumerate(graph.outputs):
        # An output may be a constant, a variable or a subgraph's result, which no operator has checked.
        if tensor not in resolver.refusals.refused_outputs and (fault := constraints.interface_fault(tensor)):
            resolver.refusals.add(f"Output {position} {fault}")
    resolver.refusals.raise_any()
    resolver.narrow_weights.restore(graph)
    return [*resolver.inliner.notes, *resolver.notes]


class Resolver:
    def __init__(self, graph: Graph, *, stored_shapes_hold: bool) -> None:
        self.refusals = Refusals()
        self.unknown: set[Tensor] = set()
        """Tensors that depend on a refused node. Their shapes cannot be trusted, so no fault is reported about them."""
        self.stored_shapes_hold = stored_shapes_hold
        self.variables = Variables(graph, self.graph)
        self.lists = TensorLists(graph)
        self.narrow_weights = NarrowWeights()
        self.inliner = Inliner(self.graph)
        self.replaced: dict[Node, list[Node]] = {}
        """What takes each node's place: nothing, for one that has done its work at compile time."""
        self.folded_bytes = 0
        self.notes: list[str] = []

    def graph(self, graph: Graph) -> bool:
        """Returns whether no node of it was refused."""
        drop_dead_nodes(graph)
        refused_before = self.refusals.refused_nodes
        for node in graph.nodes:
            (self.loop if node.op == "WHILE" and node.graphs and not self.has_unknown_inputs(node) else self.node)(node)
        graph.nodes = [new for node in graph.nodes for new in self.replaced.pop(node, [node])]
        return self.refusals.refused_nodes == refused_before

    def loop(self, node: Node) -> None:
        """If a loop is refused, it is tried again unrolled. If that fails too, the first refusal is reported."""
        original = replace(
            node, inputs=list(node.inputs), graphs={role: each.copy() for role, each in node.graphs.items()}
        )
        others, self.refusals = self.refusals, Refusals()
        self.node(node)
        own, self.refusals = self.refusals, Refusals()
        with suppress(Unsupported):
            if own.refused_nodes and (unrolled := self.inliner.unrolled(original)) is not None:
                self.replaced[node], own = unrolled, Refusals()
                self.unknown.difference_update(node.outputs)
        self.refusals = others
        others.extend(own)

    def node(self, node: Node) -> None:
        causes: list[str] = []
        try:
            causes.extend(self.causes(node))
        except Unsupported as refusal:
            causes.append(str(refusal))
        for cause in causes:
            self.refusals.add_node(node, cause)
        if self.has_unknown_inputs(node):
            self.unknown.update(node.outputs)
        elif causes:
            # The shape in the file is a fair guess, unless others were wrong or this output might have been constant.
            doubtful = not self.stored_shapes_hold or all(tensor.is_constant for tensor in node.operands)
            self.unknown.update(tensor for tensor in node.outputs if doubtful or tensor.dynamic_axes)

    def has_unknown_inputs(self, node: Node) -> bool:
        results = (tensor for graph in node.graphs.values() for tensor in graph.outputs)
        return not self.unknown.isdisjoint([*node.inputs, *results])

    def causes(self, node: Node) -> Iterator[str]:
        """Each stage relies on those before it, so the work stops at the first stage that finds a fault."""
        operator = OPERATORS.get(node.op)
        if operator is None or operator.is_custom != node.is_custom:
            yield foreign_cause(node)
            return
        without_shapes = (constraints.arity_causes, self.bind, constraints.type_causes, constraints.quantization_causes)
        with_shapes = (constraints.constant_causes, _own_causes, self.infer_shapes, self.note_caveats, self.fold)
        for stage in (*without_shapes, *with_shapes):
            if node in self.replaced or (stage is with_shapes[0] and self.has_unknown_inputs(node)):
                return
            refused = False
            for cause in stage(node, operator):
                refused = True
                yield cause
            if refused:
                return

    def bind(self, node: Node, operator: Operator) -> Iterable[str]:
        """Ties the node to the variables, subgraphs and lists that it names."""
        if operator in VARIABLE_OPERATORS:
            if self.has_unknown_inputs(node) or self.variables.bind(node):
                self.replaced[node] = []
        elif node.graphs:
            self.call(node)
        elif not self.has_unknown_inputs(node):
            self.lists.bind(node)
        return ()

    def call(self, node: Node) -> None:
        if self.has_unknown_inputs(node):
            self.unknown.update(tensor for graph in node.graphs.values() for tensor in graph.inputs)
        if (inlined := self.inliner.inlined(node)) is not None:
            self.replaced[node] = inlined
            return
        bind_arguments(node)
        for graph in node.graphs.values():
            self.graph(graph)

    def infer_shapes(self, node: Node, operator: Operator) -> Iterator[str]:
        inferred = operator.shape(node)
        shapes = inferred if isinstance(inferred, list) else [inferred]
        if len(shapes) != len(node.outputs):
            yield f"it has {len(node.outputs)} outputs, and needs {len(shapes)}"
            return
        for tensor, sizes in zip(node.outputs, shapes, strict=True):
            shape = tuple(map(int, sizes))
            if causes := list(constraints.size_causes(tensor, shape)):
                yield from causes
            elif shape != tensor.shape:
                tensor.shape = shape
                self.stored_shapes_hold = False

    def note_caveats(self, node: Node, operator: Operator) -> Iterable[str]:
        self.notes += (f"In {node.origins[0]}, {caveat}." for caveat in operator.caveats(node))
        return ()

    def fold(self, node: Node, operator: Operator) -> Iterable[str]:
        if not operator.fold or not (operator.folds_from_shapes or all(each.is_constant for each in node.operands)):
            return ()
        read = [] if operator.folds_from_shapes else node.operands
        self.folded_bytes += sum(tensor.nbytes for tensor in (*read, *node.outputs))
        if self.folded_bytes > limits.MAX_FOLDED_BYTES:
            raise ModelError(
                f"The model computes more than {limits.MAX_FOLDED_BYTES:,} bytes of constants, which is the limit."
            )
        for tensor, value in zip(node.outputs, folded_values(node), strict=True):
            tensor.data, tensor.is_variable = value, False
        self.narrow_weights.note_folded(node)
        self.replaced[node] = []
        return ()


def _own_causes(node: Node, operator: Operator) -> Iterable[str]:
    return operator.check(node)
