"""How much a kernel takes on at once, where more scratch saves time."""

from __future__ import annotations

from collections.abc import Callable

from mcucc.targets.target import Goal, Target

MOST_SCRATCH = 2048
SPARE_TIME = {Goal.SPEED: 0.01, Goal.RAM: 0.05}


def least_chunk(most: int, scratch: Callable[[int], int], cycles: Callable[[int], int], target: Target) -> int:
    """The smallest chunk, from 1 to `most`, that is nearly as fast as the best."""
    chunks = [1, *(chunk for chunk in range(2, min(most, MOST_SCRATCH) + 1) if scratch(chunk) <= MOST_SCRATCH)]
    costs = {chunk: cycles(chunk) for chunk in chunks}
    allowed = min(costs.values()) * (1 + SPARE_TIME[target.goal])
    return next(chunk for chunk in chunks if costs[chunk] <= allowed)


def pieces(total: int, size: int) -> list[tuple[int, int]]:
    """How many pieces there are of which size, when `total` is cut into pieces of at most `size`."""
    whole, rest = divmod(total, size)
    return [(whole, size), *([(1, rest)] if rest else [])]
