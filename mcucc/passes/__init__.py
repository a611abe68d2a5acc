"""Turns a graph as the file has it into one that can be lowered.

The passes in resolve/ are required. Those in rewrites/ are optional: they make the model faster or smaller, and
change no bit of an integer result.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from mcucc.ir import Graph, Shape
from mcucc.ir.check import check_graph
from mcucc.ir.workload import check_weights
from mcucc.passes.channels_last import move_channels_last
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.resolve.outputs import separate_outputs
from mcucc.passes.resolve.resolver import resolve
from mcucc.passes.resolve.translation import translate
from mcucc.passes.rewrites import (
    activations,
    affine,
    broadcasts,
    cropping,
    dilation,
    functions,
    gathers,
    padding,
    reshapes,
    tables,
    time_rows,
    transposes,
)
from mcucc.passes.rewrites.channels import drop_unused_channels
from mcucc.passes.rewrites.rules import apply_rules
from mcucc.passes.rewrites.streaming import keep_windows_in_state

# Each node is offered to these in turn. They make only operators and options that a TFLite file can hold.
TFLITE_RULES = (
    reshapes.replace_copy,
    reshapes.merge_reshapes,
    reshapes.skip_unchanged_reshapes,
    transposes.merge_transposes,
    transposes.share_transpose,
    transposes.merge_across_reshape,
    transposes.sink_below_reshape,
    transposes.sink_transposes,
    transposes.cut_before_transpose,
    transposes.reduce_before_transpose,
    transposes.transpose_weights_instead,
    broadcasts.shrink_operand,
    affine.fold_into_weights,
    activations.fuse_activation,
)
RULES = (
    *TFLITE_RULES,
    gathers.gather_first,
    functions.fuse_layer_norm,
    activations.fuse_clamp,
    cropping.pad_less,
    dilation.dilate_convolution,
    padding.fold_padding,
    time_rows.make_window_vertical,
    time_rows.make_elementwise_vertical,
)


def simplify_for_tflite(graph: Graph) -> None:
    """Applies, to a resolved graph and all that it calls, the rewrites whose result a TFLite file can hold."""
    for each in graph.walk():
        drop_dead_nodes(each)
        apply_rules(each, (functions.fuse_gelu_and_hard_swish,))
        apply_rules(each, TFLITE_RULES)


def fuse_functions(graph: Graph) -> None:
    """This comes before `simplify`, which may put a RESHAPE between the nodes of a function."""
    apply_rules(graph, (functions.fuse_gelu_and_hard_swish, functions.fuse_silu))


def simplify(graph: Graph) -> None:
    apply_rules(graph, RULES)


def merge_tables(graph: Graph) -> None:
    apply_rules(graph, (tables.merge_into_table,))


REWRITES: tuple[Callable[[Graph], None], ...] = (fuse_functions, simplify, drop_unused_channels, merge_tables)


def prepare(
    graph: Graph, *, input_shapes: Mapping[str, Shape], rewrite: bool = True, channels_last: bool = False
) -> list[str]:
    """Changes `graph` in place, and returns notes for the user. The inputs and outputs keep their order and types.

    Without `rewrite`, only what is needed to compile at all is done.
    """
    notes = complete(graph, input_shapes, channels_last=channels_last)
    finish(graph, rewrite=rewrite)
    return notes


def complete(graph: Graph, input_shapes: Mapping[str, Shape], *, channels_last: bool) -> list[str]:
    """The first half of `prepare`. After it every shape is known, so that a front end or a head can be attached."""
    notes = translate(graph, input_shapes) + resolve(graph, input_shapes)
    check_weights(graph)
    return notes + (move_channels_last(graph) if channels_last else [])


def finish(graph: Graph, *, rewrite: bool) -> None:
    for each in reversed(list(graph.walk())):
        for run in (drop_dead_nodes, *(REWRITES if rewrite else ())):
            run(each)
            check_graph(each, after=run.__name__)
    for run in (*([keep_windows_in_state] if rewrite else []), separate_outputs):
        run(graph)
        check_graph(graph, after=run.__name__)
