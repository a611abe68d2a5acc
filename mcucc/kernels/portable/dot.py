"""Several output channels at once, which share each input and the loop around it."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.targets.target import Isa, Target


@offers(Isa.PORTABLE, Dot)
def blocked(dot: Dot, target: Target) -> Step | None:
    arithmetic = dot.arithmetic
    if arithmetic.axis != 0:  # depthwise weights have their channels side by side already
        weights = arithmetic.stored(arithmetic.weights.value)
        return None if arithmetic.channels % 4 else dot.step("portable/core/dot", 4, weights, 26, "spread", spread=1)
    # An FPU has the registers for eight sums.
    widths = [lanes for lanes in ((1, 4, 8) if arithmetic.is_float else (1, 4)) if dot.takes(lanes)]
    lanes = min(widths, key=lambda lanes: dot.portable(lanes, None).cycles)
    return dot.portable(lanes, arithmetic.stored(dot.blocks(lanes)))
