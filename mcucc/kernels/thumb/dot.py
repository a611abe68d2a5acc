"""A dot product for the portable kernels with eight sums in registers, which no C compiler manages on a Cortex-M0."""

from __future__ import annotations

from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.targets.target import Isa, Target

LEAST_DEPTH = 8
"""A shorter run does not pay for the call."""


@offers(Isa.THUMB, Dot)
def eight_filters(dot: Dot, target: Target) -> InnerLoop | None:
    fits = dot.has_symmetric_int8_filters and dot.suits_eight_lanes and dot.depth >= LEAST_DEPTH
    # An input takes 38 cycles in dot.S, and a call about 110.
    return dot.assembly("thumb/dot", 38 + 110 / dot.depth) if fits else None
