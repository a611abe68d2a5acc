"""A depthwise convolution can get a routine for its own shape, strip_row.S, which works in strips.

A strip is a few adjacent outputs of one channel. Their windows overlap, so each value is loaded once for all of them.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step, table
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.steps import Params, window_step
from mcucc.kernels.dsp import depthwise
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES, in_both_halves, words_of, zero_filled
from mcucc.kernels.dsp.scaling import Scaling, activation, activation_cycles, prepared
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

REGISTERS = 9
"""Of the 14 registers, 3 hold pointers and 2 hold values. The rest are shared between sums and weights."""
MOST_OUTPUTS = 6
MOST_TAPS = 5
MOST_HEIGHT = 16
MOST_OFFSET = 4095
"""The largest offset of a load or store instruction."""
WORTH_A_ROUTINE = 15_000
"""The cycles that a routine must save, against the general kernel, for the 600 bytes or so that it takes."""

# Cycles of a Cortex-M4, counted from strip_row.S. A load takes 2 cycles, or 1 directly after another load.
SINGLE_LOAD = 4 / 3
"""The values of a kernel row that has no partner are loaded three at a time."""
PAIR_LOAD = 4
"""The values of two kernel rows take two loads and a PKHBT."""
PAIR_WEIGHTS = 1.5
"""The weights of one tap in two rows take half a load and an SXTB16."""
PAIR_SETUP = 6
"""Two loads and two additions move the pointers to the next pair of rows."""
PAIR_LOOP = 9
"""With several pairs of rows, a loop saves and reloads its cursor, compares it and branches."""
CHANNEL_SETUP = 16
"""Each channel loads its bias, scale, pointers and zero point, saves its output pointer and branches."""
STRIP_SETUP, STRIP_KERNEL_ROW = 35, 8
"""Each strip finds its output and sets its padding flags, and finds where each kernel row starts."""
ROW_SETUP, ROW_KERNEL_ROW = 75, 16
"""Each output row is a call that saves registers, for which C finds each kernel row in the ring buffer."""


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
        """The range of input columns that are not padding, for each strip."""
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
        """An upper bound on the code in the loop over channels, at 4 bytes for each instruction."""
        (certain, edges), width = self._loads, self.layer.columns.kernel
        loads = 4 * certain + (2 if len(self.inside) == 1 else 9) * edges
        return 4 * (loads + width * (2 * self.size + 3) + self.size * self.scaling.cycles + 16)

    @cached_property
    def row_cycles(self) -> int:
        (certain, edges), layer = self._loads, self.layer
        (pairs, odd), width, count = divmod(layer.rows.kernel, 2), layer.columns.kernel, len(self.inside)
        # A column at an edge costs a branch. In one strip of the `count` that is taken, to load the padding and return.
        single_edges = edges * (2 + 5 / count) if count > 1 else 0
        pair_edges = edges * (5 + 3 / count) if count > 1 else edges * 2
        # Each tap costs its weight, and a multiply-accumulate for each output.
        single = (1 + self.size) * width + SINGLE_LOAD * (certain + edges) + single_edges
        pair = (PAIR_WEIGHTS + self.size) * width + PAIR_LOAD * certain + pair_edges + PAIR_SETUP
        summing = (single if odd else self.size) + pairs * (pair + PAIR_LOOP * (pairs > 1))
        channel = summing + self.size * self.scaling.cycles + CHANNEL_SETUP
        strip = layer.output_channels * channel + (STRIP_SETUP + STRIP_KERNEL_ROW * layer.rows.kernel) * self.multiplier
        outputs = layer.columns.output * layer.output_channels
        return int(count * strip) + ROW_SETUP + ROW_KERNEL_ROW * layer.rows.kernel + activation_cycles(layer, outputs)

    @property
    def multiplier(self) -> int:
        return self.layer.output_channels // self.layer.input_channels

    @cached_property
    def is_compact(self) -> bool:
        """Whether it is 3x3, with biases of 24 bits. Then its third row of weights fits into spare bytes."""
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
            "compact": int(self.is_compact),
            "rounding": int(self.scaling.rounding),
        }
        shape = "{height}x{width}_s{stride}_{columns}x{channels}x{multiplier}_by{strip}_{left}to{right}".format(
            **bindings
        )
        return Kernel(
            "dsp/depthwise/strip_row",
            "_".join([shape, *["compact"] * self.is_compact, *self.scaling.suffixes]),
            bindings,
        )

    def filters(self) -> Array:
        """Packs the weights of each channel with its bias and its scale."""
        layer = self.layer
        weights, height = layer.weights[0].transpose(2, 0, 1), layer.rows.kernel
        parts = [words_of(layer.folded_bias(), "<i4")]
        parts += [words_of(zero_filled(weights[:, -1], 4), "i1")] * (height % 2)
        for row in range(0, height - 1, 2):
            for group in self.groups:
                taps = zero_filled(weights[:, row : row + 2, group], 2)
                parts.append(words_of(taps.reshape(len(taps), 2, -1, 2).transpose(0, 2, 1, 3), "i1"))
        if self.is_compact:
            bias, _, pairs = parts
            odd = weights[:, 2, :, None].astype(np.uint8).astype(np.uint32)
            parts = [bias << 8 | odd[:, 0], pairs[:, :1], pairs[:, 1:] | odd[:, 1] << 8 | odd[:, 2] << 24]
        words = np.hstack([*parts, self.scaling.words])
        ordered = words.reshape(layer.input_channels, self.multiplier, -1).transpose(1, 0, 2).ravel()
        contents = (
            "256 * bias + a weight, 8 int8 weights"
            if self.is_compact
            else f"int32 bias, {words.shape[1] - 3} words of int8 weights (any odd last row, then each pair of rows)"
        )
        return table(ordered, "filters", f"{layer.output_channels} channels x [{contents}, multiplier, divisor].")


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
    if target.goal is Goal.FLASH and depthwise.serves(layer):
        return None
    if not (ready := prepared(layer)) or not (way := _fastest(*ready)):
        return None
    layer, rows, channels = way.layer, layer.rows, layer.input_channels
    saved = rows.output * (layer.columns.output * depthwise.pixel_cycles(layer) - way.row_cycles)
    if depthwise.serves(layer) and saved < WORTH_A_ROUTINE:
        return None
    left, right = way.inside[0] if len(way.inside) == 1 else (0, way.span)
    padding_words = 4 * ceil_div(max(right - left, 1) * channels, 16) if rows.is_padded else 0
    filters = way.filters()
    kernel = Kernel(
        "dsp/depthwise/depthwise_strips", way.routine.variant, {"routine": way.routine}, stack=160 + 4 * rows.kernel
    )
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
    passes = rows.output * len(way.inside)
    return window_step(layer, kernel, params, lambda count: 60 + count * way.row_cycles, scratch=scratch, passes=passes)
