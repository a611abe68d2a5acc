"""Removes a slice that only cuts off what a convolution's padding added, as PyTorch's causal convolutions have."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Node, Shape, like
from mcucc.ir.options import SlidingOptions
from mcucc.ops.core.operator import has_constant_parameters, main_input
from mcucc.ops.core.traits import Kind
from mcucc.ops.nn.sliding import axes, margins_of
from mcucc.passes.editing import keeps_values, merged_into, outputs_for
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule(Kind.SLICE)
def pad_less(node: Node, links: Links) -> Replacement:
    layer = links.sole_producer(links.before_reshape(main_input(node)), Kind.CONVOLUTION)
    if not layer or len(node.outputs) > 1 or not (keeps_values(node) and has_constant_parameters(node)):
        return None
    box = _box(node, layer.output.shape)
    if not box or (len(box[0]), len(box[3])) != (layer.output.shape[0], layer.output.shape[3]):
        return None
    margins = []
    for axis, kept in zip(axes(layer, *layer.inputs[1].shape[1:3]), box[1:3], strict=True):
        cropped = replace(axis, output=len(kept), padding=axis.padding - kept.start * axis.stride)
        margins.append(margins_of(cropped))
        span = (axis.kernel - 1) * axis.dilation + 1
        if cropped.padding < 0 or (axis.input + sum(margins[-1]) - span) // axis.stride + 1 != len(kept):
            return None  # The slice also drops outputs that need no padding.
    options = replace(layer.options_as(SlidingOptions), padding="VALID", extra_padding=tuple(margins))
    output = like(layer.output, tuple(map(len, box)))
    return merged_into(replace(layer, options=options, outputs=[output]), node)


def _box(node: Node, shape: Shape) -> list[range] | None:
    """Returns the range that a slice takes of each axis, with its input seen in `shape`. None if it is no such box."""
    source = main_input(node)
    positions = np.arange(source.size, dtype=np.int32).reshape(shape)
    taken = outputs_for(node, positions.reshape(source.shape))[0].ravel()
    box = [
        range(first, last + 1)
        for first, last in zip(*np.transpose(np.unravel_index(taken[[0, -1]], shape)), strict=True)
    ]
    return box if np.array_equal(positions[np.ix_(*box)].ravel(), taken) else None
