"""The geometry of sliding windows, which convolutions and pools share."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, Node, Shape
from mcucc.ir.options import SlidingOptions
from mcucc.ir.step import Window
from mcucc.kernels.common.layers import Axis, Spatial
from mcucc.ops.core.fused import fused_range
from mcucc.util.errors import require
from mcucc.util.integers import ceil_div

# Far above any real window, and low enough that positions never overflow 32 bits.
MAX_REACH = 1 << 24


def axis(size: int, kernel: int, stride: int, dilation: int, padding: str, extra: tuple[int, int] = (0, 0)) -> Axis:
    """`extra` is padding before and after the input, on top of what "SAME" or "VALID" gives."""
    require(min(kernel, stride, dilation) >= 1, f"kernel {kernel}, stride {stride} and dilation {dilation} must be > 0")
    padded, span = size + sum(extra), (kernel - 1) * dilation + 1
    require(max(span, stride, *extra) <= MAX_REACH, f"a window of {span} with a stride of {stride} is too large")
    require(padding in ("SAME", "VALID"), f"padding {padding} is neither SAME nor VALID")
    output = ceil_div(padded, stride) if padding == "SAME" else (padded - span) // stride + 1
    require(output >= 1, f"a window of {span} does not fit in {padded} elements without padding; enlarge the input")
    return Axis(size, output, kernel, stride, dilation, extra[0] + max(0, (output - 1) * stride + span - padded) // 2)


def axes(node: Node, kernel_height: int, kernel_width: int) -> tuple[Axis, Axis]:
    """Returns the geometry of the rows and the columns of an operator on [batch, height, width, channels]."""
    source, options = node.inputs[0], node.options_as(SlidingOptions)
    require(source.rank == 4 and all(source.shape[1:]), f"input {source} must be [batch, height, width, channels]")
    rows, columns = (
        axis(source.shape[1 + i], kernel, options.strides[i], options.dilations[i], options.padding, extra)
        for i, (kernel, extra) in enumerate(zip((kernel_height, kernel_width), options.extra_padding, strict=True))
    )
    return rows, columns


def margins_of(axis: Axis) -> tuple[int, int]:
    """Returns how far the windows reach before the input's start and after its end."""
    reach = (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1
    return axis.padding, max(0, reach - axis.padding - axis.input)


def image_shape(node: Node, rows: Axis, columns: Axis, channels: int) -> Shape:
    return node.inputs[0].shape[0], rows.output, columns.output, channels


def spatial(node: Node, rows: Axis, columns: Axis) -> Spatial:
    source, output = node.inputs[0], node.output
    return Spatial(source, output, source.shape[0], rows, columns, source.shape[3], output.shape[3], fused_range(node))


def banded_window(height: int, lowest: Array, highest: Array, band: int, stride: int) -> Window:
    """Returns the window of a layer that enlarges an image.

    One row of its Step is `band` output rows, and the next starts `stride` input rows later.
    Output row r reads the input rows from `lowest[r]` to `highest[r]`.
    """
    starts = np.arange(len(lowest)) // band * stride
    padding = max(0, int((starts - lowest).max()))
    return Window(height, max(1, int((highest - starts).max()) + padding + 1), stride, padding)
