"""Depthwise convolutions of any geometry, with one kernel for them all."""

from __future__ import annotations

import numpy as np

from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.steps import Params, window_step
from mcucc.kernels.dsp.packing import BLOCK, blocks_of, words_of
from mcucc.kernels.dsp.scaling import activation, activation_cycles, prepared
from mcucc.targets.target import Isa, Target


def serves(layer: Depthwise) -> bool:
    return layer.input_channels == layer.output_channels >= BLOCK


def pixel_cycles(layer: Depthwise) -> int:
    taps, channels = layer.taps, layer.output_channels
    block = 25 * (taps // 2) + 14 * (taps % 2) + 41 + (taps // 2 + 1) * (channels % 4)
    return (
        70 + 20 * layer.columns.kernel + 14 * taps + -(-channels // BLOCK) * block + activation_cycles(layer, channels)
    )


@offers(Isa.DSP, Depthwise)
def depthwise(layer: Depthwise, target: Target) -> Step | None:
    if not serves(layer) or not (ready := prepared(layer)):
        return None
    layer, scaling = ready
    taps, channels = layer.taps, layer.output_channels
    blocks = blocks_of(channels)
    weights, odd = channelwise.by_columns(layer)[blocks], taps % 2
    # By block, pair of taps, pair of channels, tap and channel.
    pairs = weights[..., odd:].reshape(len(blocks), 2, 2, taps // 2, 2).transpose(0, 3, 1, 4, 2)
    filters = [
        words_of(layer.folded_bias()[blocks], "<i4"),
        words_of(weights[..., :odd], "i1"),
        words_of(pairs, "i1"),
        words_of(scaling.words[blocks], "<u4"),
    ]
    variant = "_".join(["odd"] * odd + scaling.traits)
    sums = Kernel("dsp/tap_sums", variant, {"odd": odd, "care": int(scaling.care)})
    kernel = Kernel("dsp/depthwise", variant, {"sums": sums}, stack=144)
    params: Params = {
        "zero_point": layer.output.zero_point,
        "filters": np.hstack(filters).ravel(),
        "channels": channels,
        "taps": taps,
        **layer.geometry,
        "padding": np.full(channels, layer.input.zero_point, np.int8) if layer.is_padded else None,
        "activation": activation(layer),
    }
    row = layer.columns.output * pixel_cycles(layer)
    return window_step(layer, kernel, params, lambda count: 40 + count * row, scratch=4 * taps)
