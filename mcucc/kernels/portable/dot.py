"""A dot product in C that sums several output channels at once, so that they share each input and the loop."""

from __future__ import annotations

from mcucc.kernels import offers
from mcucc.kernels.common.dot import Dot
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.targets.target import Isa, Target


@offers(Isa.PORTABLE, Dot)
def blocked(dot: Dot, target: Target) -> InnerLoop | None:
    arithmetic = dot.arithmetic
    if arithmetic.axis != 0:  # depthwise weights have their channels side by side already
        weights = arithmetic.stored(arithmetic.weights.value, "1, row, column and channel")
        return None if arithmetic.channels % 4 else dot.loop("portable/core/dot", 4, weights, 26, "spread", spread=1)
    # An FPU has the registers for eight sums.
    widths = [lanes for lanes in ((1, 4, 8) if arithmetic.is_float else (1, 4)) if dot.takes(lanes)]
    lanes = min(widths, key=lambda lanes: dot.portable(lanes, None).cycles)
    return dot.portable(lanes, dot.interleaved(lanes))
