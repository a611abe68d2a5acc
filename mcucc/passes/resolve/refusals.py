"""Collects every cause for which a model is refused, so that the user sees them all at once."""

from __future__ import annotations

from mcucc.ir import Node, Tensor
from mcucc.util.errors import ModelError

MAX_LISTED = 6


class Refusals:
    def __init__(self) -> None:
        self.refused_nodes = 0
        self.refused_outputs: set[Tensor] = set()
        self._general: list[str] = []
        self._nodes: dict[tuple[str, str], list[Node]] = {}

    def add(self, sentence: str) -> None:
        self._general.append(sentence)

    def add_node(self, node: Node, cause: str) -> None:
        self.refused_nodes += 1
        self.refused_outputs.update(node.outputs)
        self._nodes.setdefault((node.op, cause), []).append(node)

    def extend(self, other: Refusals) -> None:
        for (_, cause), nodes in other._nodes.items():
            for node in nodes:
                self.add_node(node, cause)

    def raise_any(self) -> None:
        reasons = [*self._general, *(_sentence(nodes, cause) for (_, cause), nodes in self._nodes.items())]
        if reasons:
            raise ModelError(*reasons)


def _sentence(nodes: list[Node], cause: str) -> str:
    first = nodes[0]
    operator = str(first.origins[0]) if first.origins else first.op
    sentence = f"{operator[0].upper()}{operator[1:]}, {_types(first.operands)} to {_types(first.outputs)}: {cause}"
    sentence += "" if cause.endswith(".") else "."
    # A subgraph that is called twice has two nodes for one operator.
    others = list(dict.fromkeys(node.origins[0] for node in nodes if node.origins))[1:]
    if others:
        indices = [f"{each.index}{f' of subgraph {each.subgraph}' if each.subgraph else ''}" for each in others]
        sentence += f" The same holds for operator{'s' * (len(others) > 1)} {_listed(indices)}."
    return sentence


def _types(tensors: list[Tensor]) -> str:
    return _listed([str(tensor) for tensor in tensors]) or "nothing"


def _listed(items: list[str]) -> str:
    return ", ".join(items[:MAX_LISTED]) + (f" and {len(items) - MAX_LISTED} more" if len(items) > MAX_LISTED else "")
