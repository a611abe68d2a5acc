"""Turns the [N, 1, T, C] of a one-dimensional layer into [N, T, 1, C], so that a row is a time step.

The bytes are the same, and the planner can then stream and overlap such layers.
"""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Node, Shape, Tensor, like
from mcucc.ir.options import PoolOptions, SlidingOptions
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import reshape, with_data, with_tensors
from mcucc.passes.rewrites.rules import Links, Replacement, matches, rule


@rule(Kind.CONVOLUTION, Kind.POOL)
def make_window_vertical(node: Node, links: Links) -> Replacement:
    if not _is_one_row(node.inputs[0].shape) or node.output.shape[1] != 1:
        return None
    given = node.options_as(SlidingOptions)
    options = replace(
        given, strides=given.strides[::-1], dilations=given.dilations[::-1], extra_padding=given.extra_padding[::-1]
    )
    if isinstance(options, PoolOptions):
        options = replace(options, window=options.window[::-1])
    inputs = list(node.inputs)
    if matches(node, Kind.CONVOLUTION):
        weights = inputs[1]
        if not weights.is_constant or weights.shape[1] != 1:
            return None
        inputs[1] = with_data(weights, weights.value.swapaxes(1, 2))
    return _between_reshapes(replace(node, inputs=inputs, options=options), inputs[:1])


@rule(Kind.ELEMENTWISE)
def make_elementwise_vertical(node: Node, links: Links) -> Replacement:
    shape = node.output.shape
    if not _is_one_row(shape) or any(tensor.is_per_channel for tensor in (*node.inputs, node.output)):
        return None
    whole = [tensor for tensor in node.inputs if tensor.shape == shape and not tensor.is_constant]
    others = [tensor for tensor in node.inputs if tensor not in whole]
    return _between_reshapes(node, whole) if all(tensor.shape[-2:-1] in ((), (1,)) for tensor in others) else None


def _is_one_row(shape: Shape) -> bool:
    return len(shape) == 4 and shape[1] == 1 and shape[2] > 1


def _as_column(tensor: Tensor) -> Tensor:
    batches, height, width, channels = tensor.shape
    return like(tensor, (batches, width, height, channels))


def _between_reshapes(node: Node, sources: list[Tensor]) -> list[Node]:
    columns = {tensor: _as_column(tensor) for tensor in sources}
    output = _as_column(node.output)
    return [
        *(reshape(tensor, twin, node.origins) for tensor, twin in columns.items()),
        with_tensors(node, [columns.get(tensor, tensor) for tensor in node.inputs], output),
        reshape(output, node.output, node.origins),
    ]
