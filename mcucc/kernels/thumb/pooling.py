"""Max and average pools of int8 values. A pool over the whole image is left to the portable kernel."""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import bounds, channelwise, forms
from mcucc.kernels.common.layers import AveragePool, MaxPool, Spatial
from mcucc.kernels.common.steps import Params, clamp_params
from mcucc.kernels.thumb.taps import taps_step
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div


def pool(layer: Spatial, target: Target) -> Step | None:
    taps, channels = layer.taps, layer.input_channels
    if layer.input.dtype is not DType.INT8 or channels < 4 or taps > channelwise.MOST_TAPS or forms.is_global(layer):
        return None
    averages, clamps = isinstance(layer, AveragePool), bounds.needs_clamp(layer)
    params: Params = {"channels": channels, "taps": taps, **clamp_params(layer)}
    if averages:
        # Rounding one up moves a mean of n values by less than 129 n / 2^24, which is below 1 / n up to n = 360.
        reciprocals = np.array([ceil_div(1 << 24, max(count, 1)) for count in range(taps + 1)], np.int32)
        params = {**params, "padding": channelwise.padding(layer, 0), "reciprocals": reciprocals}
    variant = ("average" if averages else "max") + "_clamped" * clamps
    body = Kernel("thumb/pool", variant, {"averages": int(averages), "clamps": int(clamps)})
    cycles = 50 + channels * (10 + 10 * averages + 8 * taps)
    return taps_step(layer, body, params, padding=0 if averages else -128, pixels=1, block_cycles=cycles)


offers(Isa.THUMB, MaxPool)(pool)
offers(Isa.THUMB, AveragePool)(pool)
