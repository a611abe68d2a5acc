"""Puts a subgraph's nodes in the place of the node that calls it.

That is done for a composite operator, for an IF whose condition is known, and for a WHILE that cannot be compiled as a
loop because shapes in it depend on its counter.
"""

from __future__ import annotations

from collections.abc import Callable

from mcucc.ir import Graph, Node, Tensor
from mcucc.ops.control.control_flow import is_flag
from mcucc.passes.editing import reshape
from mcucc.passes.resolve.calls import adopt
from mcucc.util import limits
from mcucc.util.errors import require


class Inliner:
    def __init__(self, resolve: Callable[[Graph], bool]) -> None:
        self._resolve = resolve
        self._unrolled_operators = 0
        self.notes: list[str] = []

    def inlined(self, node: Node) -> list[Node] | None:
        """Returns the nodes that replace a call, or None if only the run decides which subgraph is called."""
        if node.op == "STABLEHLO_COMPOSITE":
            graph, arguments = node.graphs["decomposition"], node.inputs
        elif node.op == "IF" and (taken := _decision(node.inputs[0])) is not None:
            graph, arguments = node.graphs["then" if taken else "else"], node.inputs[1:]
        else:
            return None
        nodes: list[Node] = []
        self._call(node, graph, arguments, nodes)
        return nodes + _copies(node, graph.outputs, node.outputs)

    def unrolled(self, loop: Node) -> list[Node] | None:
        """Returns the nodes of every turn, or None unless their number is known and each can be compiled."""
        graphs = [each for graph in loop.graphs.values() for each in graph.walk()]
        if any(tensor.is_variable for graph in graphs for tensor in graph.tensors()):
            return None  # Each turn would get a state of its own.
        nodes: list[Node] = []
        values, turns = list(loop.inputs), 0
        while self._unrolled_operators < limits.MAX_OPERATORS:
            self._unrolled_operators += sum(len(graph.inputs) + len(graph.nodes) + 1 for graph in graphs)
            flags = self._call(loop, loop.graphs["cond"].copy(), values, nodes)
            goes_on = _decision(flags[0]) if flags else None
            if goes_on is False:
                copies = _copies(loop, values[: len(loop.outputs)], loop.outputs)
                note = f"The shapes in {loop.origins[0]} change from turn to turn, so its {turns} turns are unrolled."
                self.notes.append(note)
                return nodes + copies
            results = self._call(loop, loop.graphs["body"].copy(), values, nodes) if goes_on else None
            if results is None or len(results) != len(loop.outputs):
                break
            values[: len(results)] = results
            turns += 1
        return None

    def _call(self, node: Node, graph: Graph, arguments: list[Tensor], nodes: list[Node]) -> list[Tensor] | None:
        """Adds the graph's nodes to `nodes`, and returns its outputs unless it is refused."""
        for tensor in graph.tensors():
            tensor.source_index = None
        nodes += _copies(node, arguments, graph.inputs)
        is_accepted = self._resolve(graph)
        nodes += graph.nodes
        return graph.outputs if is_accepted else None


def _decision(flag: Tensor) -> bool | None:
    return bool(flag.value.all()) if is_flag(flag) and flag.is_constant else None


def _copies(node: Node, sources: list[Tensor], targets: list[Tensor]) -> list[Node]:
    fits = [tensor.dtype for tensor in sources] == [tensor.dtype for tensor in targets]
    require(fits, f"it passes {sources} to or from a subgraph, where {targets} is expected")
    copies = []
    for source, target in zip(sources, targets, strict=True):
        adopt(target, source, with_value=source.is_constant)
        if not source.is_constant:
            copies.append(reshape(source, target, node.origins))
    return copies
