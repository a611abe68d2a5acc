"""The outer loop of a mixed depthwise convolution, which the DSP and Helium sets share."""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Array
from mcucc.ir.step import Kernel, Step
from mcucc.kernels.common import channelwise
from mcucc.kernels.common.mixed.layers import MixedDepthwise
from mcucc.kernels.common.taps import Taps
from mcucc.targets.target import Goal


def takes(layer: MixedDepthwise, least_channels: int) -> bool:
    is_alike = layer.input.dtype is layer.output.dtype and layer.input_channels == layer.output_channels
    return is_alike and layer.input_channels >= least_channels and layer.taps <= channelwise.MOST_TAPS


def unrolled_taps(layer: MixedDepthwise, goal: Goal) -> int:
    """The taps in one pass of the loop. Those left over come before it."""
    return 1 if goal is Goal.FLASH else layer.taps if layer.taps <= 12 else 5


def taps_step(layer: MixedDepthwise, taps: Taps, body: Kernel, blocks: Array, pixel_cycles: int) -> Step:
    matrix, padding = layer.matrix(blocks, -layer.weight_zero_point), layer.input.zero_point
    step = taps.step(layer, body, {"matrix": matrix}, padding=padding, pixels=1, block_cycles=pixel_cycles)
    # generic/taps.h counts a pixel's bytes as its channels.
    in_bytes = replace(layer, input_channels=layer.input_channels * layer.input.dtype.itemsize)
    return replace(step, params={**(step.params or {}), **channelwise.params(in_bytes, padding)})
