"""The checker's picture of memory: a serial number for each written byte, held as runs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

Serials = list[tuple[int, int | None]]
"""Runs of bytes: where each starts, and what to add to a byte's position to get its serial number."""


class Bytes:
    def __init__(self) -> None:
        self.starts = [0]
        self.shifts: list[int | None] = [None]

    def get(self, start: int, length: int) -> Serials:
        """Positions count from `start`. Runs that continue one another are joined, so that equal contents are equal."""
        runs: Serials = []
        for index in range(bisect_right(self.starts, start) - 1, bisect_left(self.starts, start + length)):
            shift = self.shifts[index]
            shift = None if shift is None else shift + start
            if not runs or runs[-1][1] != shift:
                runs.append((max(0, self.starts[index] - start), shift))
        return runs

    def put(self, start: int, length: int, runs: Serials) -> None:
        low, high = bisect_left(self.starts, start), bisect_right(self.starts, start + length)
        after = self.shifts[high - 1]
        self.starts[low:high] = [*(start + at for at, _ in runs), start + length]
        self.shifts[low:high] = [*(None if shift is None else shift - start for _, shift in runs), after]
