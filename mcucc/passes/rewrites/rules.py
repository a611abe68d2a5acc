"""Applies local rewrite rules in one sweep over a graph.

A rule looks at a node and back at what feeds it. It returns the nodes to put in its place, which write the same
outputs and are offered to the rules in their turn. Any node whose outputs then have no reader is dropped.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from mcucc.ir import Graph, Node, Tensor
from mcucc.ir.sources import pass_sources_back
from mcucc.ops import OPERATORS, Operator
from mcucc.ops.core.traits import Kind
from mcucc.passes.dead_nodes import has_effects
from mcucc.passes.editing import keeps_values

Replacement: TypeAlias = list[Node] | None
Pattern: TypeAlias = str | Kind | Callable[[Operator], object]
"""Matches one operator by its name, all operators of a kind, or all those for which a function is true."""


def matches(node: Node, *patterns: Pattern) -> bool:
    operator = OPERATORS.get(node.op)
    return any(
        pattern == node.op
        if isinstance(pattern, str)
        else operator and (operator.kind is pattern if isinstance(pattern, Kind) else pattern(operator))
        for pattern in patterns
    )


def any_operator(operator: Operator) -> bool:
    return True


class Links:
    """The node that writes each tensor and the nodes that read it, kept up to date as nodes come and go."""

    def __init__(self, graph: Graph) -> None:
        self._outputs = set(graph.outputs)
        self._producers: dict[Tensor, Node] = {}
        self._readers: defaultdict[Tensor, dict[Node, None]] = defaultdict(dict)
        self._with_effects: set[Node] = set()
        self.removed: set[Node] = set()
        self.finished: dict[Node, None] = {}
        """The nodes that the sweep has passed, in order."""
        self.original = set(graph.nodes)
        """The nodes that were there before the sweep."""
        self._add(graph.nodes)

    def producer(self, tensor: Tensor, *ops: Pattern) -> Node | None:
        """Returns the node that writes the tensor, if it matches one of `ops` and has no side effects."""
        node = self._producers.get(tensor)
        return node if node and matches(node, *ops) and node not in self._with_effects else None

    def sole_producer(self, tensor: Tensor, *ops: Pattern) -> Node | None:
        """Like `producer`, but only if the tensor has one reader and is no output of the graph."""
        return self.producer(tensor, *ops) if self.has_one_reader(tensor) else None

    def has_effects(self, node: Node) -> bool:
        """Whether the node has side effects, so that no rule may change or move it."""
        return node in self._with_effects

    def has_one_reader(self, tensor: Tensor) -> bool:
        return len(self._readers[tensor]) == 1 and tensor not in self._outputs

    def is_private_to(self, tensor: Tensor, nodes: list[Node]) -> bool:
        return tensor not in self._outputs and all(reader in nodes for reader in self._readers[tensor])

    def is_only_read_by(self, tensor: Tensor, ops: Iterable[Pattern], most: int = 8) -> bool:
        readers = self._readers[tensor]
        return tensor not in self._outputs and len(readers) <= most and all(matches(node, *ops) for node in readers)

    def readers(self, tensor: Tensor, most: int = 8) -> list[Node]:
        """Returns the first few nodes that read it. Without a bound, a rule could take time with the graph's square."""
        return list(islice(self._readers[tensor], most))

    def downstream(self, tensor: Tensor, through: Callable[[Node], bool], most: int = 64) -> list[Node]:
        """Returns the nearest nodes that depend on the tensor, looking past only those for which `through` is true."""
        found = self.readers(tensor)
        for node in found:  # The list grows as the loop goes.
            if len(found) < most and through(node):
                found += [each for output in node.outputs[:8] for each in self.readers(output) if each not in found]
        return found

    def before_reshape(self, tensor: Tensor) -> Tensor:
        """Returns the input of the RESHAPE that writes this tensor, if it has one reader. Otherwise the tensor."""
        node = self.sole_producer(tensor, "RESHAPE")
        return node.inputs[0] if node and keeps_values(node) else tensor

    def replace(self, old: Node, new: list[Node]) -> None:
        self._add(new)
        dead = [old]
        while dead:
            node = dead.pop()
            self.removed.add(node)
            for tensor in dict.fromkeys(node.inputs):
                del self._readers[tensor][node]
                producer = None if self._readers[tensor] else self._producers.get(tensor)
                if producer and self._is_dead(producer) and producer not in dead:
                    dead.append(producer)

    def _is_dead(self, node: Node) -> bool:
        is_needed = any(self._readers[tensor] or tensor in self._outputs for tensor in node.outputs)
        return not is_needed and node not in self._with_effects

    def _add(self, nodes: list[Node]) -> None:
        for node in nodes:
            self._producers.update(dict.fromkeys(node.outputs, node))
            for tensor in node.inputs:
                self._readers[tensor][node] = None
            if has_effects(node):
                self._with_effects.add(node)


@dataclass(frozen=True)
class Rule:
    ops: tuple[Pattern, ...]
    rewrite: Callable[[Node, Links], Replacement]


def rule(*ops: Pattern) -> Callable[[Callable[[Node, Links], Replacement]], Rule]:
    return lambda rewrite: Rule(ops, rewrite)


def apply_rules(graph: Graph, rules: Sequence[Rule]) -> None:
    by_op: dict[str, list[Rule]] = {}
    links = Links(graph)
    pending = graph.nodes[::-1]
    while pending:
        node = pending.pop()
        may_change = not links.has_effects(node) and all(tensor.size for tensor in (*node.operands, *node.outputs))
        if node.op not in by_op:
            by_op[node.op] = [each for each in rules if matches(node, *each.ops)]
        attempts = (each.rewrite(node, links) for each in by_op[node.op] if may_change)
        if replacement := next(filter(None, attempts), None):
            links.replace(node, replacement)
            pass_sources_back(replacement)
            pending.extend(reversed(replacement))
        else:
            links.finished[node] = None
    graph.nodes = [node for node in links.finished if node not in links.removed]
