"""Depthwise convolutions of any window, with a depth multiplier of 1."""

from __future__ import annotations

import numpy as np

from mcucc.ir.step import Kernel, Step
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.taps import Taps
from mcucc.kernels.thumb.blocks import best_block
from mcucc.kernels.thumb.scaling import channel_params, clamp_variant, scalable
from mcucc.targets.target import Isa, Target

TAPS = Taps(Isa.THUMB, stack=200)
MOST_UNROLLED = 23
"""The most taps in one pass of the loop. With five pixels that is 828 bytes of code."""


@offers(Isa.THUMB, Depthwise)
def depthwise(given: Depthwise, target: Target) -> Step | Unmet | None:
    layer, taps = scalable(given), given.taps
    if not isinstance(layer, Depthwise):
        return layer
    if layer.input_channels != layer.output_channels:
        return Unmet("it has a depth multiplier, and over 8 input channels")
    if taps > channelwise.MOST_TAPS:
        return Unmet(f"its window has over {channelwise.MOST_TAPS} taps")
    weights = np.pad(channelwise.by_columns(layer), [(0, 0), (0, -taps % 4)])
    params = {"channels": channel_params(layer, weights, "column by column")}
    unrolled = max(count for count in range(1, MOST_UNROLLED + 1) if taps % count == 0)
    suffix, clamp = clamp_variant(layer)

    def step(pixels: int) -> Step:
        sizes = {"pixels": pixels, "taps": taps, "unrolled": unrolled, **clamp}
        code = 300 + 40 * pixels + unrolled * (6 + 6 * pixels)
        body = Kernel("thumb/depthwise", f"{pixels}x{taps}{suffix}", sizes, code_bytes=code)
        # A tap takes 4 cycles for its weight, and 5 for each pixel. Scaling an output takes 15.
        channel = 32 + 15 * pixels + taps * (4 + 5 * pixels + (pixels > 4)) + 7 * (taps // unrolled - 1)
        cycles = 90 + layer.output_channels * channel
        return TAPS.step(layer, body, params, padding=layer.input.zero_point, pixels=pixels, block_cycles=cycles)

    return best_block(step, target)
