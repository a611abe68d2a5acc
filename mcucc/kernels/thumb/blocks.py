"""How many pixels a kernel sums at once. A call pays for whole blocks, however few pixels its last one has."""

from __future__ import annotations

from collections.abc import Callable

from mcucc.ir.step import Step
from mcucc.kernels.common.layers import Spatial
from mcucc.targets.target import Goal, Target

MOST_PIXELS = 5
"""There are registers for no more sums."""
MOST_SCRATCH = {Goal.SPEED: 4096, Goal.RAM: 1024}


def best_block(step: Callable[[int], Step], target: Target) -> Step:
    """The fastest of the Steps for each block size, in the calls that the planner is likely to make."""
    steps = [step(pixels) for pixels in range(1, MOST_PIXELS + 1)]
    allowed = max(MOST_SCRATCH[target.goal], steps[0].scratch[0].nbytes)
    turns = (1,) if target.goal is Goal.RAM else (2, 4, steps[0].rows)

    def cost(each: Step) -> float:
        return sum(each.cycles_for(rows) / min(rows, each.rows) for rows in turns)

    return min((each for each in steps if each.scratch[0].nbytes <= allowed), key=cost)


def block_count(layer: Spatial, rows: int, pixels: int) -> int:
    return -(-rows * layer.columns.output // pixels)
