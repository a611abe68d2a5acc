"""Max and average pools of int8 values."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import forms
from mcucc.kernels.common.layers import AveragePool, MaxPool, Spatial
from mcucc.kernels.common.steps import Params, global_step, window_step
from mcucc.kernels.dsp.packing import BLOCK
from mcucc.kernels.dsp.scaling import activation
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

MOST_AVERAGED = 256
"""The sum of this many int8 values fits a halfword."""


def pool(layer: Spatial, target: Target) -> Step | None:
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    height, width = min(rows.kernel, rows.input), min(columns.kernel, columns.input)
    averages = isinstance(layer, AveragePool)
    if layer.input.dtype is not DType.INT8 or channels < BLOCK or (averages and height * width > MOST_AVERAGED):
        return None
    name, blocks = "average" if averages else "max", ceil_div(channels, BLOCK)
    params: Params = {"channels": channels, "activation": activation(layer)}
    if forms.is_global(layer):
        kernel = Kernel("dsp/pooling/global_pool", name, {"averages": int(averages)}, stack=80)
        params = {"height": height, "width": width, **params}
        return global_step(layer, kernel, params, lambda n: 50 + blocks * (35 + 6 * n * width), scratch=8 * blocks)

    two_by_two = target.goal is not Goal.FLASH and all(
        axis.kernel == 2 and len(forms.inner_outputs(axis)) == axis.output for axis in (rows, columns)
    )
    bindings = {"averages": int(averages), "two_by_two": int(two_by_two)}
    kernel = Kernel("dsp/pooling/pool", name + "_2x2" * two_by_two, bindings, stack=112)
    # A word of four channels takes about 6 cycles for each tap, and an average four divisions.
    block = (30 if two_by_two else 15 + height * (14 + 6 * width)) + 50 * averages
    row = 30 + 15 * height + columns.output * (25 + blocks * block)
    params = {**layer.geometry, **params}
    return window_step(layer, kernel, params, lambda count: 40 + count * row, scratch=4 * height)


offers(Isa.DSP, MaxPool)(pool)
offers(Isa.DSP, AveragePool)(pool)
