"""A block is the pixels that a kernel sums at once. A call pays for whole blocks, even if its last is nearly empty."""

from __future__ import annotations

from collections.abc import Callable

from mcucc.ir.step import Step
from mcucc.kernels.common.layers import Spatial
from mcucc.targets.target import Goal, Target
from mcucc.util.integers import ceil_div

MOST_PIXELS = 5
"""There are registers for no more sums."""
MOST_SCRATCH = {Goal.SPEED: 4096, Goal.RAM: 1024, Goal.FLASH: 4096}
SHARED_PIXELS = 5
"""Each block size is a routine of its own. Where flash matters most, all layers take this one if they can."""


def best_block(step: Callable[[int], Step], target: Target) -> Step:
    """Returns the fastest of the Steps for each block size, in the calls that the planner is likely to make."""
    steps = [step(pixels) for pixels in range(1, MOST_PIXELS + 1)]
    allowed = max(MOST_SCRATCH[target.goal], steps[0].scratch[0].nbytes)
    if target.goal is Goal.FLASH and steps[SHARED_PIXELS - 1].scratch[0].nbytes <= allowed:
        return steps[SHARED_PIXELS - 1]
    likely_rows = (1,) if target.goal is Goal.RAM else (2, 4, steps[0].rows)

    def cost(each: Step) -> float:
        return sum(each.cycles_for(rows) / min(rows, each.rows) for rows in likely_rows)

    return min((each for each in steps if each.scratch[0].nbytes <= allowed), key=cost)


def block_count(layer: Spatial, rows: int, pixels: int) -> int:
    return ceil_div(rows * layer.columns.output, pixels)
