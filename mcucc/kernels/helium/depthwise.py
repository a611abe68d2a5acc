"""Depthwise convolutions of any window, with a depth multiplier of 1."""

from __future__ import annotations

import numpy as np

from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import bounds, channelwise
from mcucc.kernels.common.layers import Depthwise
from mcucc.kernels.common.steps import Params
from mcucc.kernels.helium.runs import Groups
from mcucc.kernels.helium.scaling import output_params, pack, rounding, scaling, scaling_layout, variant
from mcucc.targets.target import Goal, Isa, Target

# By lanes: the lanes that each vector of sums holds, and the instructions for two taps and for the rest of a group.
SUMS = {8: np.arange(8).reshape(4, 2).T, 16: np.arange(16).reshape(4, 4).T[[0, 2, 1, 3]]}
COSTS = {8: (13, 19), 16: (20, 34)}
LEAST_LOOPED_TAPS = {Goal.SPEED: 12, Goal.RAM: 12, Goal.FLASH: 4}
"""Fewer taps are unrolled."""


@offers(Isa.HELIUM, Depthwise)
def depthwise(given: Depthwise, target: Target) -> Step | None:
    layer = bounds.simplify_constant_channels(given)
    if layer is None or layer.input_channels != layer.output_channels or layer.taps > channelwise.MOST_TAPS:
        return None
    # Two products by -128 overflow 16 bits, and half of the sums saturate where TFLM's wrap.
    weights = channelwise.by_columns(layer)
    paired = weights[:, layer.taps % 2 :]
    if (np.maximum(paired[:, ::2], paired[:, 1::2]) == -128).any() or not bounds.fits(layer, 32).all():
        return None
    groups = min((Groups(layer, lanes) for lanes in SUMS), key=lambda each: each.count * _group_cycles(each))
    in_registers = int(target.goal is not Goal.FLASH and _pointers_in_registers(groups))
    flags = {"masked": groups.masked, "regs": in_registers, "clamps": int(bounds.needs_clamp(layer))}
    sizes = {
        "taps": layer.taps,
        "lanes": groups.lanes,
        "lane_bits": 128 // groups.lanes,
        "unrolls": int(layer.taps < LEAST_LOOPED_TAPS[target.goal]),
    }
    name = variant(f"{layer.taps}x{groups.lanes}", layer, flags)
    body = Kernel("helium/depthwise", name, {**sizes, **flags, "rounding": rounding(layer)})

    summed = groups.channels[:, SUMS[groups.lanes]]
    bias = layer.folded_bias()[summed].astype("<i4")
    layout = (
        f"{groups.lanes} int32 biases, {layer.taps} taps by columns x {groups.lanes} int8 weights, "
        f"{groups.lanes // 4} x [{scaling_layout(layer)}]"
    )
    packed = pack(bias, weights[groups.channels].transpose(0, 2, 1), scaling(layer, summed), layout=layout)
    params: Params = {"groups": groups.params(packed), **output_params(layer)}
    return groups.step(body, params, layer.input.zero_point, _group_cycles(groups))


def _pointers_in_registers(groups: Groups) -> int:
    """Whether the addresses of all taps can stay in registers, which saves loading and offsetting them."""
    return int(groups.layer.taps == 9 and groups.lanes == groups.first_step == 16)


def _group_cycles(groups: Groups) -> int:
    pair, rest = COSTS[groups.lanes]
    return rest + groups.layer.taps * (pair + 2 * groups.masked) // 2 - 19 * _pointers_in_registers(groups)
