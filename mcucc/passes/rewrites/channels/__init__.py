"""Removes the channels of int8 layers that are constant, or that nothing reads. A channel is an index of the last axis.

Going forwards, the range of each channel is worked out, and a constant one is folded into its readers' biases. Going
backwards, a channel is live if a weight of a live channel reads it. Tensors whose channels are tied together then drop
those that are live in none of them.
"""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, DType, Graph, Node, Tensor
from mcucc.ir.options import ReshapeOptions
from mcucc.ops.core.ranges import Range
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import with_data
from mcucc.passes.ranges import output_range, passes_channels
from mcucc.passes.rewrites.channels.filters import Filters
from mcucc.passes.rewrites.channels.groups import Groups
from mcucc.passes.rewrites.rules import matches


def drop_unused_channels(graph: Graph) -> None:
    filters = {node: layer for node in graph.nodes if (layer := Filters.of(node))}
    if not filters:
        return
    passing = {node for node in graph.nodes if passes_channels(node)}
    _fold_constants(graph, filters, passing)
    live = _live_channels(graph, filters, passing)
    kept = _groups(graph, filters, passing).kept_channels(live)
    for node in graph.nodes:
        if node in filters:
            filters[node].store(kept.get(node.inputs[0]), kept.get(node.output))
        elif node in passing and node.output in kept:
            _trim_constants(node, kept[node.output])
    for tensor, channels in live.items():
        if not channels.all():
            tensor.source_index = None
    for tensor, channels in kept.items():
        tensor.shape = (*tensor.shape[:-1], int(channels.sum()))


def _fold_constants(graph: Graph, filters: dict[Node, Filters], passing: set[Node]) -> None:
    ranges: dict[Tensor, Range] = {}
    for node in graph.nodes:
        if node in filters:
            source = node.inputs[0]
            ranges[node.output] = filters[node].fold_constants(ranges.get(source) or Range.unknown(source))
        elif node in passing and node.output.dtype is DType.INT8:
            ranges[node.output] = output_range(node, ranges)


def _live_channels(graph: Graph, filters: dict[Node, Filters], passing: set[Node]) -> dict[Tensor, Array]:
    computed = (tensor for node in (*filters, *passing) for tensor in node.outputs)
    live = {tensor: np.zeros(tensor.shape[-1], bool) for tensor in computed}

    def need(tensor: Tensor, channels: Array | None = None) -> None:
        if tensor in live:
            live[tensor] |= True if channels is None else channels.reshape(-1, tensor.shape[-1]).any(axis=0)

    for tensor in graph.outputs:
        need(tensor)
    for node in reversed(graph.nodes):
        if node in filters:
            need(node.inputs[0], filters[node].drop_unread(live[node.output]))
        else:
            for tensor in node.inputs:
                need(tensor, live[node.output] if node in passing else None)
    return live


def _groups(graph: Graph, filters: dict[Node, Filters], passing: set[Node]) -> Groups:
    groups = Groups()
    for node in graph.nodes:
        if node in filters and not filters[node].is_depthwise:
            groups.start(node.output)
        elif node in filters or node in passing:
            groups.tie([tensor for tensor in node.operands if not tensor.is_constant], node.output)
        else:
            groups.pin(node.inputs)
    groups.pin(graph.outputs)
    return groups


def _trim_constants(node: Node, kept: Array) -> None:
    """Adapts the constants of a node that passes channels to an output with only the `kept` channels."""
    if node.op == "RESHAPE":
        node.inputs, node.options = node.inputs[:1], ReshapeOptions(shape=(*node.output.shape[:-1], int(kept.sum())))
    elif matches(node, Kind.ELEMENTWISE):
        node.inputs = [
            with_data(tensor, tensor.value[..., kept])
            if tensor.is_constant and tensor.shape[-1:] == kept.shape
            else tensor
            for tensor in node.inputs
        ]
