"""CAMERA turns a camera's frame into a model's input, a row at a time.

It is one operator because a chain of general ones would need rows of floats, and many times the cycles.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import (
    Binding,
    Field,
    FirstRow,
    Kernel,
    ReadRows,
    ReadWindow,
    RowCount,
    Step,
    Window,
    WriteRows,
    table,
)
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target

WEIGHT_BITS = 22
"""As in Pillow, whose results the general kernels then give."""
MOST_SUMMED = 32
"""The sums of so many RGB565 pixels' three colours still fit side by side in a word."""
LONGEST_PERIOD = 4
DECODE_CYCLES = {"gray": 2, "rgb888": 6, "rgb565": 12, "rgb565be": 12, "yuv422": 24, "uyvy": 24}
"""For one pixel: its loads, three multiplications and shifts for RGB565, and four with three clamps for YUV."""


@dataclass(frozen=True, eq=False)
class Taps:
    """Along one axis, output pixel `offset + i` is the mean of the input pixels from `first[i]` on, by `weights[i]`.

    Any other output pixel is black.
    """

    offset: int
    first: Array
    counts: Array
    weights: Array
    """Each row is filled up with zeros after its count."""

    @property
    def stop(self) -> int:
        return self.offset + len(self.first)

    @property
    def is_plain_mean(self) -> bool:
        """Whether each output's weights are equal, and no two counts differ by more than one."""
        return bool(np.allclose(self.weights.max(axis=1) * self.counts, 1) and np.ptp(self.counts) <= 1)

    def window(self, height: int) -> Window:
        """The smallest that covers each output's rows, among those that move evenly from the first to the last."""
        rows = np.arange(self.offset, self.stop)
        slope = Fraction(float(np.polyfit(rows, self.first + self.counts / 2, 1)[0]) if len(rows) > 1 else 1)
        stride, divisor = max(slope.limit_denominator(64), Fraction(1, 64)).as_integer_ratio()
        padding = int((rows * stride - (self.first + 1) * divisor).max()) + 1
        size = int((self.first + self.counts - (rows * stride - padding) // divisor).max())
        return Window(height, size, stride, padding, divisor)

    def fields(self, axis: str, *, with_weights: bool) -> dict[str, Field]:
        spans = np.stack([self.first, self.counts], axis=1).astype(np.uint16)
        weights = np.rint(self.weights * 2.0**WEIGHT_BITS).astype(np.int32)
        return {
            "start": self.offset,
            "stop": self.stop,
            "most": self.weights.shape[1],
            "spans": table(spans, f"{axis}s", f"For each output {axis}, its first input {axis} and their number."),
            "weights": table(weights, f"{axis}_weights", f"For each output {axis}, the weights of its input {axis}s.")
            if with_weights
            else None,
        }


@options_class
class CameraOptions(NodeOptions):
    pixel_format: str
    across: Taps
    down: Taps


def lower(node: Node, target: Target) -> Iterator[Step]:
    """The choice of kernel changes the rounding, so it must not depend on the target."""
    options = node.options_as(CameraOptions)
    across, down = options.across, options.down
    is_summed = (
        options.pixel_format.startswith("rgb565")
        and node.output.shape[3] == 3
        and across.is_plain_mean
        and down.is_plain_mean
        and np.array_equal(np.diff(across.first), across.counts[:-1])
        and across.counts.max() * down.counts.max() <= MOST_SUMMED
    )
    if is_summed:
        yield _summed(node, options)
    else:
        lines = Tensor(
            "scaled rows", DType.UINT8, (1, node.inputs[0].shape[1], len(across.first), node.output.shape[3])
        )
        yield _across(node.inputs[0], lines, options)
        yield _down(node, lines, options)


def _levels(node: Node) -> tuple[str, dict[str, Binding], dict[str, Field]]:
    """The variant, bindings and fields with which a kernel turns a level from 0 to 255 into the output's value."""
    levels, dtype = node.inputs[1].value, node.output.dtype
    is_shifted = dtype is not DType.FLOAT32 and bool((levels == np.arange(256) + int(levels[0, 0])).all())
    fields: dict[str, Field] = {
        "levels": None if is_shifted else table(levels, "levels", "The input's value for each level from 0 to 255."),
        "level_step": 256 * (len(levels) > 1),
        "black": int(levels[0, 0]) if is_shifted else 0,
    }
    return (
        suffix(dtype) + "_table" * (not is_shifted),
        {"Value": c_type(dtype), "has_table": int(not is_shifted)},
        fields,
    )


def _summed(node: Node, options: CameraOptions) -> Step:
    frame, (_, height, width, _) = node.inputs[0], node.output.shape
    across, down = options.across, options.down
    columns, rows = int(across.counts.min()), int(down.counts.min())
    variant, bindings, fields = _levels(node)
    areas = [(rows + more_rows) * (columns + more_columns) for more_rows in (0, 1) for more_columns in (0, 1)]
    is_swapped = options.pixel_format == "rgb565be"
    period, pattern = _repeating(across.counts - columns)
    # Each pixel is a load and three additions or masks. Each output has 14 cycles of shifts, products and stores,
    # and 10 more to choose its width if there is no pattern.
    cycles = int(4.5 * across.counts.sum() * down.counts.sum()) + (18 if pattern >= 0 else 28) * height * width
    return Step(
        Kernel(
            "portable/vision/camera_mean",
            f"{columns}x{rows}_{f'p{period}_{pattern}_' * (pattern >= 0)}{'be_' * is_swapped}{variant}",
            bindings
            | {"columns": columns, "rows": rows, "period": period, "pattern": pattern, "is_swapped": int(is_swapped)},
            stack=160 + 8 * rows,
        ),
        {
            "frame_width": frame.shape[2],
            "width": width,
            "across": across.fields("column", with_weights=False),
            "down": down.fields("row", with_weights=False),
            "gains": tuple(math.ceil(255 * 2**16 / (top * area)) for area in areas for top in (31, 63)),
            **fields,
        },
        (ReadWindow(frame, down.window(frame.shape[1])), WriteRows(node.output), FirstRow(), RowCount()),
        cycles=cycles + 80 * height,
        rows=height,
    )


def _repeating(is_wide: Array) -> tuple[int, int]:
    """The period after which the outputs' widths repeat, and those of one period as bits. 1 and -1 if it is long."""
    for period in range(1, LONGEST_PERIOD + 1):
        if len(is_wide) % period == 0 and (is_wide.reshape(-1, period) == is_wide[:period]).all():
            return period, int(is_wide[:period] @ (1 << np.arange(period)))
    return 1, -1


def _across(frame: Tensor, lines: Tensor, options: CameraOptions) -> Step:
    across, down, channels = options.across, options.down, lines.shape[3]
    top, bottom = int(down.first.min()), int((down.first + down.counts).max())
    variant = f"{options.pixel_format}_{channels}"
    decoder = Kernel(f"portable/vision/{'yuv422' if options.pixel_format == 'uyvy' else options.pixel_format[:6]}")
    is_swapped = options.pixel_format in ("rgb565be", "uyvy")
    # Each tap is decoded, and then costs a load, a branch and a product for each channel.
    tap_cycles = DECODE_CYCLES[options.pixel_format] + 6 + channels
    return Step(
        Kernel(
            "portable/vision/camera_across",
            variant,
            {"decode": decoder, "channels": channels, "is_swapped": int(is_swapped)},
        ),
        {
            "row_bytes": frame.nbytes // frame.shape[1],
            "top": top,
            "bottom": bottom,
            "across": across.fields("column", with_weights=True),
        },
        (ReadRows(frame), WriteRows(lines), FirstRow(), RowCount()),
        cycles=(bottom - top) * (tap_cycles * int(across.counts.sum()) + (12 + 3 * channels) * lines.shape[2]),
        rows=frame.shape[1],
    )


def _down(node: Node, lines: Tensor, options: CameraOptions) -> Step:
    (_, height, width, channels), across, down = node.output.shape, options.across, options.down
    variant, bindings, fields = _levels(node)
    return Step(
        Kernel("portable/vision/camera_down", f"{channels}_{variant}", bindings | {"channels": channels}),
        {
            "width": width,
            "left": across.offset,
            "right": across.stop,
            "down": down.fields("row", with_weights=True),
            **fields,
        },
        (ReadWindow(lines, down.window(lines.shape[1])), WriteRows(node.output), FirstRow(), RowCount()),
        # Each tap finds its row and its weight, and has a load and a product for each channel.
        cycles=(9 + 3 * channels) * lines.shape[2] * int(down.counts.sum()) + (8 + 4 * channels) * height * width,
        rows=height,
    )


register(
    Operator(
        name="CAMERA",
        is_internal=True,
        types=(DType.UINT8,),
        inputs=2,  # the frame, and the output's value for each level, in one row or in one for each channel
        constants=(1,),
        keeps_type=False,
        shape=lambda node: node.output.shape,
        lower=lower,
    )
)
