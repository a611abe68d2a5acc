"""Drops the operators whose results nothing needs."""

from __future__ import annotations

from mcucc.ir import Graph, Node


def drop_dead_nodes(graph: Graph) -> None:
    needed = set(graph.outputs)
    kept = []
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.outputs) or has_effects(node):
            needed.update(node.inputs)
            kept.append(node)
    graph.nodes = kept[::-1]


def has_effects(node: Node) -> bool:
    """Whether it may do more than compute its outputs."""
    if node.graphs and any(has_effects(inner) for graph in node.graphs.values() for inner in graph.nodes):
        return True
    return not node.outputs or any(tensor.is_variable for tensor in (*node.inputs, *node.outputs))
