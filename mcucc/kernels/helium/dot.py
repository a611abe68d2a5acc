"""Vectors in the general kernels, which serves int16 and float layers above all."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.targets.target import Isa, Target


@offers(Isa.HELIUM, Dot)
def eight_filters(dot: Dot, target: Target) -> Step | None:
    is_plain_float = dot.arithmetic.weights.dtype is DType.FLOAT32 and dot.arithmetic.axis == 0
    fits = (dot.is_plain_integer or is_plain_float) and dot.fills_eight
    return dot.assembly("helium/dot", 6 + 25 / dot.depth) if fits else None
