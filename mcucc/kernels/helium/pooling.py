"""Max and average pools of int8 values."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common import channelwise, forms
from mcucc.kernels.common.channelwise import MOST_TAPS
from mcucc.kernels.common.layers import AveragePool, MaxPool, Spatial
from mcucc.kernels.common.steps import Params, clamp_params, global_step
from mcucc.kernels.helium.runs import Groups
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div

MOST_AVERAGED = 2896
"""A Q31 reciprocal that is up to 1 too large moves a mean of n values by 128 n / 2^31, which must stay below 1 / 2n."""


@offers(Isa.HELIUM, MaxPool)
def max_pool(layer: MaxPool, target: Target) -> Step | None:
    if layer.input.dtype is not DType.INT8:
        return None
    if forms.is_global(layer):
        return _global(layer, "max", "vmax.s32", start=-128, divisor=1)
    groups = Groups(layer, 16)
    params: Params = {"groups": groups.params(None), "taps": layer.taps, **clamp_params(layer)}
    return groups.step(_body("max_pool", groups), params, -128, _cycles(groups)) if layer.taps <= MOST_TAPS else None


@offers(Isa.HELIUM, AveragePool)
def average_pool(layer: AveragePool, target: Target) -> Step | None:
    if layer.input.dtype is not DType.INT8:
        return None
    if forms.is_global(layer):
        size = layer.rows.input * layer.columns.input
        return _global(layer, "average", "vadd.i32", start=0, divisor=size) if size <= MOST_AVERAGED else None
    groups = Groups(layer, 4)
    params: Params = {
        "groups": groups.params(None),
        "taps": layer.taps,
        **clamp_params(layer),
        "padding": channelwise.padding(layer, 0),
    }
    return groups.step(_body("average_pool", groups), params, 0, _cycles(groups)) if layer.taps <= MOST_TAPS else None


def _body(source: str, groups: Groups) -> Kernel:
    return Kernel(f"helium/{source}", "masked" * groups.masked, {"masked": groups.masked})


def _cycles(groups: Groups) -> int:
    """Each tap loads its address, offsets it, loads a vector, combines it and loops."""
    return 6 + groups.layer.taps * (5 + groups.masked)


def _global(layer: Spatial, name: str, combine: str, *, start: int, divisor: int) -> Step:
    width, vectors = layer.columns.input, ceil_div(layer.input_channels, 4)
    sizes = {"height": layer.rows.input, "width": width, "channels": layer.input_channels}
    params = {**sizes, "start": start, "reciprocal": min(2**31 // divisor + 1, 2**31 - 1), **clamp_params(layer)}
    kernel = Kernel("helium/global_pool", name, {"combine": combine}, stack=104)
    return global_step(layer, kernel, params, lambda rows: 20 + vectors * (15 + 5 * rows * width), scratch=16 * vectors)
