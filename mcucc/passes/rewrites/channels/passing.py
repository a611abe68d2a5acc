"""The operators without weights through which each channel passes by itself."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.options import ReshapeOptions
from mcucc.ops.core.fused import fused_range
from mcucc.passes.dead_nodes import has_effects
from mcucc.passes.editing import keeps_values, with_data
from mcucc.passes.families import ELEMENTWISE, POOLS, REDUCTIONS
from mcucc.passes.rewrites.channels.ranges import Range

_RESIZES = ("RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR")
# These give a real zero for real zeros, whatever the scales.
_KEEPING_ZERO = ("ADD", "SUB", "MUL", "MEAN", "SUM", "QUANTIZE", "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH")


def passes_channels(node: Node) -> bool:
    if node.op not in ("RESHAPE", "PAD", *ELEMENTWISE, *POOLS, *REDUCTIONS, *_RESIZES) or has_effects(node):
        return False
    if node.op == "DIV":
        return False  # An unread channel may be given any value, and a divisor of zero would end the run.
    computed = [tensor for tensor in node.operands if not tensor.is_constant]
    if not computed or not all(tensor.rank and tensor.size for tensor in (*computed, node.output)):
        return False
    if any(tensor.is_per_channel for tensor in (*node.operands, node.output)):
        return False
    source, channels = node.inputs[0], node.output.shape[-1]
    if node.op in ELEMENTWISE:
        return all(tensor.shape[-1] == channels for tensor in computed)
    if computed != [source]:
        return False
    if node.op in REDUCTIONS:
        return bool((node.inputs[1].value % source.rank != source.rank - 1).all())
    if node.op == "PAD":
        return not node.inputs[1].value.ravel()[-2:].any()
    return channels % source.shape[-1] == 0


def output_range(node: Node, ranges: Mapping[Tensor, Range]) -> Range | None:
    """None if nothing is known."""
    output, source = node.output, ranges.get(node.inputs[0])
    if output.dtype is not DType.INT8:
        return None
    if node.op in _KEEPING_ZERO:
        operands = node.inputs[:1] if node.op in REDUCTIONS else node.inputs
        nowhere = np.zeros(output.shape[-1], bool)
        zeros = [ranges[each].is_only(each.zero_point) if each in ranges else nowhere for each in operands]
        is_zero = np.any(zeros, axis=0) if node.op == "MUL" else np.all(zeros, axis=0)
        return Range(*(np.where(is_zero, output.zero_point, limit) for limit in output.dtype.limits))
    if source is None or not keeps_values(node):
        return None
    if node.op in POOLS:
        return source.clamped(*fused_range(node))
    if node.op == "PAD":
        return source.including(output.zero_point)
    return source.tiled(output.shape[-1]) if node.op in ("RESHAPE", "RESIZE_NEAREST_NEIGHBOR") else None


def trim(node: Node, kept: Array) -> None:
    """Adapts the node's constants to an output with only these channels."""
    if node.op == "RESHAPE":
        node.inputs, node.options = node.inputs[:1], ReshapeOptions(shape=(*node.output.shape[:-1], int(kept.sum())))
    elif node.op in ELEMENTWISE:
        node.inputs = [
            with_data(tensor, tensor.value[..., kept])
            if tensor.is_constant and tensor.shape[-1:] == kept.shape
            else tensor
            for tensor in node.inputs
        ]
