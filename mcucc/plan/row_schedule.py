"""The order of the calls in a chain, each of which computes a few rows of one Step, and the rows kept between them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from mcucc.estimate.run import DISPATCH_CYCLES
from mcucc.ir import Array, Tensor
from mcucc.ir.step import Access, Chain, ReadRows, ReadWindow, Scratch, Step, Window, WriteRows
from mcucc.util.integers import ceil_div, round_up

MOST_CALLS = 128
"""How many calls one Step may be split into. Each has an entry in a table in flash."""


def window_of(step: Step, read: Access) -> Window | None:
    """The input rows that an output row needs, or None if it may need any of them."""
    return read.window if isinstance(read, ReadWindow) else Window(step.rows) if isinstance(read, ReadRows) else None


def rows_per_call(step: Step, rows: int) -> int:
    """The fewest rows, from `rows` up, that both the Step and the size of the table allow."""
    size = step.row_multiple
    while size < rows or size * MOST_CALLS < step.rows:
        size *= 2
    return size


def extra_cycles(step: Step, rows: int) -> int:
    """How much longer the Step takes in calls of about this many rows than in one call."""
    size = rows_per_call(step, rows)
    whole, rest = divmod(step.rows, size)
    total = whole * (step.cycles_for(size) + DISPATCH_CYCLES) + (step.cycles_for(rest) + DISPATCH_CYCLES if rest else 0)
    return max(total - step.cycles, DISPATCH_CYCLES)


def refill_cycles(step: Step, rows: int) -> int:
    """How much longer again it takes if its code and constants leave the cache between those calls."""
    return (ceil_div(step.rows, rows_per_call(step, rows)) - 1) * step.cache.refill_cycles


def interleave(steps: Sequence[Step], rows: int) -> Chain:
    """A Step runs only when its next rows are needed. Those that feed no other keep pace with one another."""
    producers = {step.output: index for index, step in enumerate(steps)}
    sources = [
        [
            (producers[read.tensor], window.stride, window.padding, window.divisor, window.size, window.height)
            for read in step.reads
            if read.tensor in producers and (window := window_of(step, read))
        ]
        for step in steps
    ]
    sizes, heights, done = (
        [rows_per_call(step, rows) for step in steps],
        [step.rows for step in steps],
        [0] * len(steps),
    )
    calls = []

    def advance(index: int, wanted: int = 0) -> None:
        first = done[index]
        # The caller's rows come one by one anyway, so a call may take just as many as are wanted.
        stop = wanted if wanted and steps[index].takes_pushed_rows else min(first + sizes[index], heights[index])
        for source, stride, padding, divisor, size, height in sources[index]:
            needed = min(((stop - 1) * stride - padding) // divisor + size, height)
            while done[source] < needed:
                advance(source, needed)
        calls.append((index, first, stop - first))
        done[index] = stop

    feeding = {source[0] for each in sources for source in each}
    sinks = [index for index in reversed(range(len(steps))) if index not in feeding]
    for _, index in sorted(((row + 1) / heights[i], i) for i in sinks for row in range(0, heights[i], sizes[i])):
        advance(index)
    for index, height in enumerate(heights):  # the last rows, which a stride skips
        while done[index] < height:
            advance(index, height)
    return Chain(tuple(steps), tuple(calls))


class RowFlow:
    """How rows flow through a chain. The arrays have an element for each call."""

    def __init__(self, chain: Chain) -> None:
        self.steps = chain.steps
        who, _, counts = np.array(chain.calls).T
        self.runs: Array = who == np.arange(len(self.steps))[:, None]
        rows = self.runs * counts
        self.done_after: Array = rows.cumsum(axis=1)
        self.done_before: Array = self.done_after - rows
        self.sizes: list[int] = rows.max(axis=1).tolist()
        self.finished_bytes = cache(self._finished_bytes)

    @cached_property
    def readers(self) -> defaultdict[Tensor, list[tuple[int, Access]]]:
        readers: defaultdict[Tensor, list[tuple[int, Access]]] = defaultdict(list)
        for index, step in enumerate(self.steps):
            for read in step.reads:
                readers[read.tensor].append((index, read))
        return readers

    def _finished_bytes(self, tensor: Tensor) -> Array:
        """How much of a tensor's start neither this call nor a later one reads."""
        finished = []
        for index, read in self.readers[tensor]:
            done, window = self.done_before[index], window_of(self.steps[index], read)
            rows = np.maximum((done * window.stride - window.padding) // window.divisor, 0) if window else 0
            partly = np.minimum(rows * (tensor.nbytes // window.height), tensor.nbytes) if window else 0
            finished.append(np.where(done < self.steps[index].rows, partly, tensor.nbytes))
        return finished[0] if len(finished) == 1 else np.minimum.reduce(finished)

    def ring(self, index: int) -> tuple[int, Array]:
        """How many rows a ring for this Step's output needs, and for each call whether the ring holds any."""
        step = self.steps[index]
        oldest = self.finished_bytes(step.output) // (step.output.nbytes // step.rows)
        # Rows that are copied in one by one may wrap around, and those that nothing reads need no room.
        written = 1 if step.takes_pushed_rows else self.sizes[index]
        held = self.done_after[index] - np.minimum(
            oldest, np.maximum(self.done_before[index], self.done_after[index] - written)
        )
        adjacent = (self.sizes[reader] for reader, read in self.readers[step.output] if isinstance(read, ReadRows))
        unit = math.lcm(written, *adjacent)  # so that no call's rows wrap around
        return min(round_up(int(held.max()), unit), step.rows), held > 0

    def uses(self, index: int, scratch: Scratch) -> Array:
        """For each call, whether this Step's scratch buffer is in use."""
        started, unfinished = self.done_after[index] > 0, self.done_before[index] < self.steps[index].rows
        return np.asarray(started & unfinished if scratch.kept else self.runs[index])

    def lead(self, source: Tensor, index: int) -> int:
        """How far before an input of the chain this Step's output must start, if they overlap."""
        step, done = self.steps[index], self.done_after[index]
        if isinstance(step.writes[0], WriteRows):
            ends, calls = done * (step.output.nbytes // step.rows), self.runs[index]
        else:
            ends, calls = np.full_like(done, step.output.nbytes), self.runs[index] & (done == step.rows)
        finished = self.finished_bytes(source)
        return int((ends - finished)[calls & (finished < source.nbytes)].max(initial=-source.nbytes))
