"""A block is the pixels that a kernel sums at once. A larger one is faster if it is full, and takes more scratch."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.ir.step import Step
from mcucc.targets.target import Goal, Target

MOST_SCRATCH = {Goal.SPEED: 8192, Goal.RAM: 1024}


def best_block(steps: Sequence[Step], target: Target) -> Step:
    """Of a Step for each size of block, from the smallest, returns the fastest in the calls that are likely."""
    allowed = max(MOST_SCRATCH[target.goal], steps[0].scratch[0].nbytes)
    likely_rows = (1,) if target.goal is Goal.RAM else (2, 4, steps[0].rows)

    def cost(each: Step) -> float:
        return sum(each.cycles_for(rows) / min(rows, each.rows) for rows in likely_rows)

    return min((each for each in steps if each.scratch[0].nbytes <= allowed), key=cost)
