"""A dot product in vectors for the portable kernels. It mainly serves int16 and float layers."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.targets.target import Isa, Target


@offers(Isa.HELIUM, Dot)
def eight_filters(dot: Dot, target: Target) -> InnerLoop | None:
    has_float_filters = dot.arithmetic.weights.dtype is DType.FLOAT32 and dot.arithmetic.axis == 0
    fits = (dot.has_symmetric_int8_filters or has_float_filters) and dot.suits_eight_lanes
    # An input takes 6 instructions in dot.S, and a call about 25.
    return dot.assembly("helium/dot", 6 + 25 / dot.depth) if fits else None
