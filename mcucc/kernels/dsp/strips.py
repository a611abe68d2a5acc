"""Depthwise convolutions in strips, with a routine for each shape."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.steps import Params, window_step
from mcucc.kernels.dsp import depthwise
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES, in_both_halves, words_of, zero_filled
from mcucc.kernels.dsp.scaling import Scaling, activation, activation_cycles, prepared
from mcucc.targets.target import Isa, Target

REGISTERS = 9
MOST_OUTPUTS = 6
MOST_TAPS = 5
MOST_HEIGHT = 16
MOST_OFFSET = 4095
WORTH_A_ROUTINE = 15_000
"""The cycles that a routine must save, against the general kernel, for the 600 bytes or so that it takes."""


@dataclass(frozen=True)
class Strips:
    """One way to cut a layer's rows: `size` outputs at a time, with `taps` weights of a kernel row in registers."""

    layer: Depthwise
    scaling: Scaling
    size: int
    taps: int

    @property
    def span(self) -> int:
        return (self.size - 1) * self.layer.columns.stride + self.layer.columns.kernel

    @cached_property
    def inside(self) -> list[tuple[int, int]]:
        """For each strip, the range of its columns that are not padding."""
        axis = self.layer.columns
        starts = np.minimum(np.arange(0, axis.output, self.size), axis.output - self.size) * axis.stride - axis.padding
        return [(max(-start, 0), min(axis.input - start, self.span)) for start in starts.tolist()]

    @property
    def groups(self) -> list[range]:
        width = self.layer.columns.kernel
        return [range(first, min(first + self.taps, width)) for first in range(0, width, self.taps)]

    @property
    def is_possible(self) -> bool:
        layer, (lefts, rights) = self.layer, zip(*self.inside, strict=True)
        only_ends_pad = not any(lefts[1:]) and all(right == self.span for right in rights[:-1])
        reach = max(self.span, lefts[0], layer.columns.stride) * layer.input_channels, self.size * layer.output_channels
        is_near = max(reach) <= MOST_OFFSET and layer.columns.output < 1 << 16
        return only_ends_pad and lefts[0] < rights[-1] and is_near and self.loop_bytes <= MOST_LOOP_BYTES

    @cached_property
    def _loads(self) -> tuple[int, int]:
        """How many columns a kernel row loads for certain, and how many are or may be padding."""
        left, right = self.inside[0][0], self.inside[-1][1]
        reach = self.span - self.layer.columns.kernel
        certain = [left <= column < right for group in self.groups for column in range(group.start, group.stop + reach)]
        return sum(certain), len(certain) - sum(certain)

    @property
    def loop_bytes(self) -> int:
        """At most, for the loop over channels."""
        (certain, edges), width = self._loads, self.layer.columns.kernel
        loads = 4 * certain + (2 if len(self.inside) == 1 else 9) * edges
        return 4 * (loads + width * (2 * self.size + 3) + self.size * self.scaling.cycles + 16)

    @cached_property
    def row_cycles(self) -> int:
        (certain, edges), layer = self._loads, self.layer
        (pairs, odd), width, count = divmod(layer.rows.kernel, 2), layer.columns.kernel, len(self.inside)
        single = (self.size + 1) * width + 4 * (certain + edges) / 3 + (edges * (2 + 5 / count) if count > 1 else 0)
        pair = (self.size + 1.5) * width + 4 * certain + edges * (2 if count == 1 else 5 + 3 / count) + 6
        channel = (
            (single if odd else self.size) + pairs * (pair + 9 * (pairs > 1)) + self.size * self.scaling.cycles + 16
        )
        strip = layer.output_channels * channel + (35 + 8 * layer.rows.kernel) * self.multiplier
        outputs = layer.columns.output * layer.output_channels
        return int(count * strip) + 75 + 16 * layer.rows.kernel + activation_cycles(layer, outputs)

    @property
    def multiplier(self) -> int:
        return self.layer.output_channels // self.layer.input_channels

    @cached_property
    def is_tight(self) -> bool:
        """Whether it is 3x3, and its biases leave a byte each for a weight."""
        return self.layer.weights.shape[1:3] == (3, 3) and bool(np.abs(self.layer.folded_bias()).max() < 1 << 23)

    @property
    def routine(self) -> Kernel:
        rows, columns = self.layer.rows, self.layer.columns
        left, right = self.inside[0][0], self.inside[-1][1]
        bindings = {
            "height": rows.kernel,
            "width": columns.kernel,
            "stride": columns.stride,
            "columns": columns.output,
            "channels": self.layer.input_channels,
            "multiplier": self.multiplier,
            "strip": self.size,
            "taps": self.taps,
            "left": left,
            "right": right,
            "tight": int(self.is_tight),
            "care": int(self.scaling.care),
        }
        shape = "{height}x{width}_s{stride}_{columns}x{channels}x{multiplier}_by{strip}_{left}to{right}".format(
            **bindings
        )
        return Kernel("dsp/strip_row", "_".join([shape, *["tight"] * self.is_tight, *self.scaling.traits]), bindings)

    def filters(self) -> Array:
        """For each channel: its bias, the odd row's weights, each pair of rows two taps to a word, and its scaling."""
        layer = self.layer
        weights, height = layer.weights[0].transpose(2, 0, 1), layer.rows.kernel
        parts = [words_of(layer.folded_bias(), "<i4")]
        parts += [words_of(zero_filled(weights[:, -1], 4), "i1")] * (height % 2)
        for row in range(0, height - 1, 2):
            for group in self.groups:
                taps = zero_filled(weights[:, row : row + 2, group], 2)
                parts.append(words_of(taps.reshape(len(taps), 2, -1, 2).transpose(0, 2, 1, 3), "i1"))
        if self.is_tight:
            bias, _, pairs = parts
            odd = weights[:, 2, :, None].astype(np.uint8).astype(np.uint32)
            parts = [bias << 8 | odd[:, 0], pairs[:, :1], pairs[:, 1:] | odd[:, 1] << 8 | odd[:, 2] << 24]
        words = np.hstack([*parts, self.scaling.words])
        return words.reshape(layer.input_channels, self.multiplier, -1).transpose(1, 0, 2).ravel()


def _fastest(layer: Depthwise, scaling: Scaling) -> Strips | None:
    if (
        layer.columns.dilation > 1
        or layer.rows.kernel > MOST_HEIGHT
        or layer.output_channels > 255 * layer.input_channels
    ):
        return None
    ways = (
        Strips(layer, scaling, size, min(REGISTERS - size, MOST_TAPS, layer.columns.kernel))
        for size in range(1, min(MOST_OUTPUTS, layer.columns.output) + 1)
    )
    return min((way for way in ways if way.is_possible), key=lambda way: way.row_cycles, default=None)


@offers(Isa.DSP, Depthwise)
def strips(layer: Depthwise, target: Target) -> Step | None:
    if not (ready := prepared(layer)) or not (way := _fastest(*ready)):
        return None
    layer, rows, channels = way.layer, layer.rows, layer.input_channels
    saved = rows.output * (layer.columns.output * depthwise.pixel_cycles(layer) - way.row_cycles)
    if depthwise.serves(layer) and saved < WORTH_A_ROUTINE:
        return None
    left, right = way.inside[0] if len(way.inside) == 1 else (0, way.span)
    padding_words = 4 * -(-max(right - left, 1) * channels // 16) if rows.is_padded else 0
    filters = way.filters()
    kernel = Kernel("dsp/depthwise_strips", way.routine.variant, {"routine": way.routine}, stack=160 + 4 * rows.kernel)
    params: Params = {
        "strips": {
            "zero_point": layer.output.zero_point,
            "padding": in_both_halves(layer.input.zero_point),
            "filter_bytes": filters.nbytes // way.multiplier,
            "filters": filters,
            "rows": asdict(rows),
            "multiplier": way.multiplier,
            "input_line": layer.columns.input * channels,
            "output_line": layer.columns.output * layer.output_channels,
            "padding_words": padding_words,
            "padding_offset": left * channels,
            "activation": activation(layer),
        }
    }
    scratch = 4 * (rows.kernel + 1 + padding_words)
    return window_step(layer, kernel, params, lambda count: 60 + count * way.row_cycles, scratch=scratch)
