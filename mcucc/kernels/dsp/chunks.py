"""A chunk is the number of pixel pairs that a kernel takes on at once. A larger one saves time but takes scratch."""

from __future__ import annotations

from collections.abc import Callable

from mcucc.targets.target import Goal, Target

MOST_SCRATCH = 2048
SPARE_TIME = {Goal.SPEED: 0.01, Goal.RAM: 0.05, Goal.FLASH: 0.01}
"""The share of a layer's time that may be given up to save scratch."""


def least_chunk(
    most: int, scratch: Callable[[int], int], cycles: Callable[[int], int], target: Target, room: int
) -> int:
    """Returns the smallest chunk, from 1 to `most`, that is nearly as fast as the best that fits `room`."""
    chunks = [1, *(chunk for chunk in range(2, min(most, room) + 1) if scratch(chunk) <= room)]
    costs = {chunk: cycles(chunk) for chunk in chunks}
    allowed = min(costs.values()) * (1 + SPARE_TIME[target.goal])
    return next(chunk for chunk in chunks if costs[chunk] <= allowed)


def pieces(total: int, size: int) -> list[tuple[int, int]]:
    """Cuts `total` into pieces of at most `size`, and returns a count and a size for the whole ones and the rest."""
    whole, rest = divmod(total, size)
    return [(whole, size), *([(1, rest)] if rest else [])]
