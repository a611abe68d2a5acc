"""One kernel serves depthwise convolutions of any geometry, through a table with the address of each tap."""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType
from mcucc.ir.step import Kernel, Step, table
from mcucc.kernels import Unmet, offers
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.steps import Params, padding_table, window_step
from mcucc.kernels.dsp.packing import BLOCK, blocks_of, words_of
from mcucc.kernels.dsp.scaling import activation, activation_cycles, prepared
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div


def serves(layer: Depthwise) -> bool:
    return layer.input_channels == layer.output_channels >= BLOCK


def pixel_cycles(layer: Depthwise) -> int:
    """Estimates one output pixel: filling the table of taps, and then tap_sums.S for each block of four channels.

    There two taps take 25 cycles, an odd one 14, and the biases, scaling and stores 41. Unaligned loads take more.
    """
    taps, channels = layer.taps, layer.output_channels
    block = 25 * (taps // 2) + 14 * (taps % 2) + 41 + (taps // 2 + 1) * (channels % 4)
    return (
        70
        + 20 * layer.columns.kernel
        + 14 * taps
        + ceil_div(channels, BLOCK) * block
        + activation_cycles(layer, channels)
    )


@offers(Isa.DSP, Depthwise)
def depthwise(layer: Depthwise, target: Target) -> Step | Unmet | None:
    if not serves(layer) and layer.input.dtype is DType.INT8:
        return Unmet("it has a depth multiplier or under 4 channels, and its rows cannot be cut into strips")
    if not (ready := prepared(layer)):
        return ready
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
    layout = (
        f"{len(blocks)} x [4 int32 biases, {taps} int8 weights of 4 channels, 4 x [multiplier, divisor]]. Taps go by "
        "columns. After any odd first tap, a word holds two channels of one tap and then of the next."
    )
    variant = "_".join(["odd"] * odd + scaling.suffixes)
    sums = Kernel("dsp/depthwise/tap_sums", variant, {"odd": odd, "rounding": int(scaling.rounding)})
    kernel = Kernel("dsp/depthwise/depthwise", variant, {"sums": sums}, stack=144)
    params: Params = {
        "zero_point": layer.output.zero_point,
        "filters": table(np.hstack(filters).ravel(), "filters", layout),
        "channels": channels,
        "taps": taps,
        **layer.geometry,
        "padding": padding_table(channels, layer.input.zero_point) if layer.is_padded else None,
        "activation": activation(layer),
    }
    row = layer.columns.output * pixel_cycles(layer)
    return window_step(layer, kernel, params, lambda count: 40 + count * row, scratch=4 * taps, passes=layer.pixels)
