"""Walks over ONNX's own graphs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from onnx import AttributeProto, GraphProto, NodeProto


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


def subgraphs(node: NodeProto) -> list[GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.type == AttributeProto.GRAPH]


def all_graphs(nodes: Iterable[NodeProto]) -> Iterator[GraphProto]:
    """Those that the nodes call, at any depth."""
    for graph in (graph for node in nodes for graph in subgraphs(node)):
        yield graph
        yield from all_graphs(graph.node)


def value_names(graph: GraphProto) -> list[str]:
    """What its nodes compute. A tensor's `source_index` is a position in this list."""
    return [name for node in graph.node for name in node.output]


def needed_names(nodes: Sequence[NodeProto], outputs: Iterable[str]) -> set[str]:
    """The values from which these outputs follow. A subgraph may read any value around it."""
    needed = set(outputs)
    for node in reversed(nodes):
        if not needed.isdisjoint(node.output):
            needed.update(node.input)
            for graph in subgraphs(node):
                needed |= needed_names(graph.node, (each.name for each in graph.output))
            needed.discard("")
    return needed
