"""A convolution of int16 values by int8 weights takes four filters and two pixels at a time."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.ir.fixed_point import short_multiplier
from mcucc.ir.step import Field, Kernel, Step, table
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.steps import window_step
from mcucc.kernels.dsp.packing import BLOCK, zero_filled
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div

KERNEL = Kernel("dsp/matrix/wide_conv", bindings={"sums": Kernel("dsp/matrix/wide_sums")}, stack=160)
MOST_WEIGHT = 1 << 16
"""While a filter's magnitudes add up to less, its sum fits 32 bits."""
MOST_BIAS = 1 << 46
"""With a smaller bias and a 15-bit multiplier, TFLM's product does not wrap."""


def channel_records(layer: Convolution) -> Array:
    """Returns each `struct mcucc_dsp_wide_channel`.

    TFLM divides by 2^(15 - shift). Here the multiplier is scaled up until that is a division by 2^32 or more.
    """
    reduced = short_multiplier(layer.multipliers)
    multipliers, shifts = reduced << np.maximum(17 + layer.shifts, 0), np.maximum(-17 - layer.shifts, 0)
    offsets = layer.bias * multipliers + (1 << 31 + shifts)
    records = np.stack([offsets, offsets >> 32, multipliers, shifts], axis=1).astype(np.uint32)
    return table(records, "scaling", f"{len(records)} x [64-bit offset, multiplier, right shift].")


@offers(Isa.DSP, Convolution)
def wide(layer: Convolution, target: Target) -> Step | None:
    pixels = layer.rows.output * layer.columns.output
    # A single pixel has nothing to share its weights with.
    if not layer.wide or layer.shifts.max() >= 0 or pixels < 2:
        return None
    if (
        np.abs(layer.filters.astype(np.int32)).sum(axis=1).max() >= MOST_WEIGHT
        or np.abs(layer.bias * 1.0).max() >= MOST_BIAS
    ):
        return None
    filters = zero_filled(zero_filled(layer.filters, 8).T, BLOCK).T
    (channels, length), (low, high) = filters.shape, layer.clamp
    params: dict[str, Field] = {
        **layer.geometry,
        "input_channels": layer.input_channels,
        "output_channels": layer.output_channels,
        "length": length,
        "low": low,
        "high": high,
        "weights": table(
            filters.reshape(-1, 2, 2, length // 2, 2).transpose(0, 3, 1, 4, 2),
            "weights",
            f"{channels // BLOCK} blocks x {length // 2} pairs of inputs x 2 pairs of filters x 2 inputs x 2 filters.",
        ),
        "channels": channel_records(layer),
    }
    gathering = 40 + 25 * layer.taps + length * (11 if layer.input_channels % 2 else 4)
    # wide_sums.S takes about 20 cycles for 4 filters and 2 inputs, and scaling a channel's two outputs about 42.
    pair = 2 * gathering + 100 + channels * (5 * length // 2 + 42)

    def cycles(rows: int) -> int:
        return int(60 + ceil_div(rows * layer.columns.output, 2) * pair)

    return window_step(layer, KERNEL, params, cycles, scratch=4 * length + 8 * channels, passes=pixels / 2)
