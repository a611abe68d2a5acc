"""Max and average pools of int8 values."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import AveragePool, MaxPool, Spatial
from mcucc.kernels.thumb.depthwise import TAPS
from mcucc.targets.target import Isa, Target


def pool(layer: Spatial, target: Target) -> Step | None:
    return TAPS.pool(layer, 10 + 10 * isinstance(layer, AveragePool) + 8 * layer.taps)


offers(Isa.THUMB, MaxPool)(pool)
offers(Isa.THUMB, AveragePool)(pool)
