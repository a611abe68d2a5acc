"""Removes a broadcast that a converter has spelt out before an operator which broadcasts by itself."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Node, Tensor
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import keeps_values, with_data
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule(lambda operator: operator.kind is Kind.ELEMENTWISE and operator.inputs == 2)
def shrink_operand(node: Node, links: Links) -> Replacement:
    for index, tensor in enumerate(node.inputs):
        small = _without_repeats(tensor) if tensor.is_constant else _before_broadcast(tensor, links)
        if small and np.broadcast_shapes(small.shape, node.inputs[1 - index].shape) == node.output.shape:
            return [replace(node, inputs=[small if each == index else node.inputs[each] for each in range(2)])]
    return None


def _before_broadcast(tensor: Tensor, links: Links) -> Tensor | None:
    node = links.producer(tensor, Kind.REPEAT)
    if not (node and keeps_values(node)):
        return None
    source = node.inputs[0]
    sizes = zip(reversed(source.shape), reversed(tensor.shape), strict=False)
    return source if all(before in (1, after) for before, after in sizes) else None


def _without_repeats(constant: Tensor) -> Tensor | None:
    """Shrinks a constant that repeats. Only outer axes shrink, as the fastest kernels need the inner ones whole."""
    data = constant.value
    for axis, size in enumerate(constant.shape):
        first = data[(slice(1),) * (axis + 1)]
        if constant.is_per_channel or first.tobytes() * size != data.tobytes():
            break
        data = first
    return with_data(constant, data) if data.size < constant.size else None
