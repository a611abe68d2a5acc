"""Eight sums in registers for the general kernels, which a C compiler does not manage on a Cortex-M0."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.targets.target import Isa, Target

LEAST_DEPTH = 8
"""A shorter run does not pay for the call."""


@offers(Isa.THUMB, Dot)
def eight_filters(dot: Dot, target: Target) -> Step | None:
    fits = dot.is_plain_integer and dot.fills_eight and dot.depth >= LEAST_DEPTH
    return dot.assembly("thumb/dot", 38 + 110 / dot.depth) if fits else None
