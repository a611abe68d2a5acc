"""A graph as the file has it, to one that can be lowered. Each rewrite has a file of its own, and changes no result."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from mcucc.graph import Graph, Shape
from mcucc.graph.check import check_graph
from mcucc.passes import activations, dilation, padding, reshapes, time_rows, transposes
from mcucc.passes.channels import drop_idle_channels
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.outputs import separate_outputs
from mcucc.passes.resolve import resolve
from mcucc.passes.rules import apply_rules
from mcucc.workload import check_weights

_TIDYING = (reshapes.spell_as_reshape, reshapes.drop_whole_copy, reshapes.merge_reshapes, reshapes.skip_idle_reshapes)


def simplify(graph: Graph) -> None:
    rules = (
        *_TIDYING,
        transposes.merge_transposes,
        transposes.sink_below_reshape,
        transposes.sink_transposes,
        transposes.reduce_before_transpose,
        transposes.transpose_weights_instead,
        dilation.dilate_convolution,
        padding.fold_padding,
        activations.fuse_activation,
    )
    apply_rules(graph, rules)


def turn_time_into_rows(graph: Graph) -> None:
    apply_rules(graph, (*_TIDYING, time_rows.turn_window, time_rows.turn_elementwise))


REWRITES: tuple[Callable[[Graph], None], ...] = (simplify, turn_time_into_rows, drop_idle_channels)


def prepare(graph: Graph, *, input_shapes: Mapping[str, Shape], rewrite: bool = True) -> Graph:
    """Changes `graph` in place, but for the order and types of its inputs and outputs.

    Without `rewrite`, only what is needed to compile at all is done.
    """
    resolve(graph, input_shapes)
    check_weights(graph)
    for each in reversed(list(graph.walk())):
        for run in (drop_dead_nodes, *(REWRITES if rewrite else ())):
            run(each)
            check_graph(each, after=run.__name__)
    separate_outputs(graph)
    check_graph(graph, after="separate_outputs")
    return graph
