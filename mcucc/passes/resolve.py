"""Checks each node against its operator, infers its shapes, and folds it if its inputs are known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from mcucc import limits
from mcucc.errors import ModelError
from mcucc.graph import Graph, Node, Shape, Tensor
from mcucc.ops import OPERATORS, Operator, Unsupported
from mcucc.passes import constraints
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.foreign import foreign_cause
from mcucc.passes.inputs import fix_input_shapes
from mcucc.passes.refusals import Refusals


def resolve(graph: Graph, input_shapes: Mapping[str, Shape]) -> None:
    resolver = Resolver()
    for tensor, reason in fix_input_shapes(graph, input_shapes):
        resolver.refusals.add(reason)
        resolver.unsure.add(tensor)
    resolver.stored_shapes_hold = not input_shapes
    resolver.graph(graph)
    resolver.refusals.raise_any()


class Resolver:
    def __init__(self) -> None:
        self.refusals = Refusals()
        self.unsure: set[Tensor] = set()
        """What follows from a refused node, and may have another shape or be constant once that is cured."""
        self.stored_shapes_hold = True
        self.folded_bytes = 0

    def graph(self, graph: Graph) -> None:
        drop_dead_nodes(graph)
        for node in graph.nodes:
            self.node(node)
        graph.nodes = [node for node in graph.nodes if not (node.outputs and node.output.is_constant)]

    def node(self, node: Node) -> None:
        causes: list[str] = []
        try:
            causes.extend(self.causes(node))
        except Unsupported as refusal:
            causes.append(str(refusal))
        for cause in causes:
            self.refusals.add_node(node, cause)
        if not self.unsure.isdisjoint(node.inputs):
            self.unsure.update(node.outputs)
        elif causes:
            doubtful = not self.stored_shapes_hold or all(tensor.is_constant for tensor in node.operands)
            self.unsure.update(tensor for tensor in node.outputs if doubtful or tensor.dynamic_axes)

    def causes(self, node: Node) -> Iterator[str]:
        """Each stage relies on those before it, so the first that has a complaint is the last."""
        operator = OPERATORS.get(node.op)
        if operator is None or operator.is_custom != (node.custom_options is not None):
            yield foreign_cause(node)
            return
        stages = [constraints.arity_causes, constraints.type_causes, constraints.quantization_causes]
        if self.unsure.isdisjoint(node.inputs):
            stages += [constraints.constant_causes, _own_causes, self.infer_shapes, self.fold]
        for stage in stages:
            refused = False
            for cause in stage(node, operator):
                refused = True
                yield cause
            if refused:
                return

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

    def fold(self, node: Node, operator: Operator) -> Iterator[str]:
        if not operator.fold or not (operator.folds_from_shapes or all(each.is_constant for each in node.operands)):
            return
        read = [] if operator.folds_from_shapes else node.operands
        self.folded_bytes += sum(tensor.nbytes for tensor in (*read, *node.outputs))
        if self.folded_bytes > limits.MAX_FOLDED_BYTES:
            raise ModelError(
                f"The model computes more than {limits.MAX_FOLDED_BYTES:,} bytes of constants, which is the limit."
            )
        with np.errstate(all="ignore"):
            folded = operator.fold(node)
            for tensor, value in zip(node.outputs, folded if isinstance(folded, list) else [folded], strict=True):
                tensor.data = np.asarray(value).astype(tensor.dtype.numpy, order="C").reshape(tensor.shape)
                tensor.is_variable = False
        yield from ()


def _own_causes(node: Node, operator: Operator) -> Iterator[str]:
    yield from operator.check(node)
