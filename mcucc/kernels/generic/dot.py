"""The portable dot product with eight sums, for which a CPU with 32 registers has room."""

from __future__ import annotations

from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.targets.target import Isa, Target


@offers(Isa.GENERIC, Dot)
def eight_filters(dot: Dot, target: Target) -> InnerLoop | None:
    fits = dot.has_symmetric_int8_filters and not dot.arithmetic.wide and dot.group % 8 == 0
    # An input takes its load, its zero point and 3 for the loop, and each lane a load, a multiply and an add.
    return dot.loop("portable/core/dot", 8, dot.interleaved(8), 5 + 3 * 8, spread=0) if fits else None
