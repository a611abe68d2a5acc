"""A graph as the file has it, to one that can be lowered. Each rewrite has a file of its own, and changes no result."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from mcucc.graph import Graph, Shape
from mcucc.graph.check import check_graph
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.outputs import separate_outputs
from mcucc.passes.resolve import resolve

REWRITES: tuple[Callable[[Graph], None], ...] = ()


def prepare(graph: Graph, *, input_shapes: Mapping[str, Shape], rewrite: bool = True) -> Graph:
    """Changes `graph` in place, but for the order and types of its inputs and outputs.

    Without `rewrite`, only what is needed to compile at all is done.
    """
    resolve(graph, input_shapes)
    for each in reversed(list(graph.walk())):
        for run in (drop_dead_nodes, *(REWRITES if rewrite else ())):
            run(each)
            check_graph(each, after=run.__name__)
    separate_outputs(graph)
    check_graph(graph, after="separate_outputs")
    return graph
