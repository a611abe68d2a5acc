"""The checker's picture of memory. Each byte that is written gets a new id, and consecutive ids are stored as a run."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

IdRuns = list[tuple[int, int | None]]
"""For each run, where it starts and what to add to a byte's position to get its id. None marks unwritten bytes."""


class ByteIds:
    def __init__(self) -> None:
        self.starts = [0]
        self.shifts: list[int | None] = [None]

    def get(self, start: int, length: int) -> IdRuns:
        """Positions count from `start`. Runs that continue one another are joined, so that equal contents are equal."""
        runs: IdRuns = []
        for index in range(bisect_right(self.starts, start) - 1, bisect_left(self.starts, start + length)):
            shift = self.shifts[index]
            shift = None if shift is None else shift + start
            if not runs or runs[-1][1] != shift:
                runs.append((max(0, self.starts[index] - start), shift))
        return runs

    def put(self, start: int, length: int, runs: IdRuns) -> None:
        low, high = bisect_left(self.starts, start), bisect_right(self.starts, start + length)
        after = self.shifts[high - 1]
        self.starts[low:high] = [*(start + at for at, _ in runs), start + length]
        self.shifts[low:high] = [*(None if shift is None else shift - start for _, shift in runs), after]
