"""Chooses where chains start and stop, and how many rows each of their calls computes."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcucc.estimate.waiting import evicted
from mcucc.ir import Tensor
from mcucc.ir.step import Chain, Step, WriteRows
from mcucc.ir.substitution import Substitutes, substituted
from mcucc.plan.alignment import aligned
from mcucc.plan.memory_use import MemoryUse
from mcucc.plan.overlap import saving
from mcucc.plan.row_schedule import RowFlow, extra_cycles, interleave, refill_cycles, rows_per_call, window_of
from mcucc.plan.timeline import Timeline

ROWS_PER_CALL = (1, 2, 4)
LONGEST_CHAIN = 40
SEARCH_EFFORT = 250_000
"""How many calls may be tried in all. A graph that would need more gets shorter chains, or none."""


class Segment(NamedTuple):
    """One way to run the events from `first` to `last`: as a chain, or if `rows` is 0 as a whole layer."""

    first: int
    last: int
    nbytes: int
    extra_cycles: int = 0
    rows: int = 0
    schedule_from: int = 0
    """The chain's calls are in the order that they have in the longer chain that starts at this event."""


class Streaming:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.usage = timeline, MemoryUse(timeline)
        needs = [self.usage.needed_at(time) for time in range(len(timeline.events))]
        self.segments = [[Segment(time, time, needed)] for time, needed in enumerate(needs)]
        """For each event, the segments that end with it."""
        self.steps = {time: step for time in range(len(needs)) if (step := self._row_step(time))}
        floor = max(needed for time, needed in enumerate(needs) if time not in self.steps)
        calls = sum(
            step.rows // rows_per_call(step, rows) + 8 for step in self.steps.values() for rows in ROWS_PER_CALL
        )
        longest = min(LONGEST_CHAIN, SEARCH_EFFORT // (calls + 1))
        for last in self.steps if longest else ():
            if max(needs[max(0, last - 2) : last + 1]) > floor:
                first = self._earliest_start(last, longest)
                for rows in ROWS_PER_CALL:
                    chains = self._chains(first, last, rows)
                    self.segments[last] += (each for each in chains if each.nbytes < max(needs[each.first : last + 1]))
        self.limits = sorted({max(floor, each.nbytes) for ending in self.segments for each in ending})

    def lowest_limit(self, allowance: float) -> int:
        """The lowest peak that costs no more than this many extra cycles."""

        def affordable(limit: int) -> bool:
            choice = self.fastest(limit)
            return choice is not None and sum(each.extra_cycles for each in choice) <= allowance

        return self.limits[bisect_left(self.limits, True, key=affordable)]

    def fastest(self, limit: int) -> tuple[Segment, ...] | None:
        """The chains that keep the bytes in use within `limit`, if there are any."""
        costs: list[float] = [0]
        chosen: list[Segment] = []
        for ending in self.segments:
            fitting = [(costs[each.first] + each.extra_cycles, each) for each in ending if each.nbytes <= limit]
            cost, segment = min(fitting, default=(np.inf, ending[0]))
            costs.append(cost)
            chosen.append(segment)
        if costs[-1] == np.inf:
            return None
        chains, time = [], len(chosen) - 1
        while time >= 0:
            chains += [chosen[time]] if chosen[time].rows else []
            time = chosen[time].first - 1
        return tuple(chains)

    def applied(self, chains: tuple[Segment, ...]) -> Timeline:
        substitutes: Substitutes = {}
        for segment in chains:
            longer = interleave(
                [self.steps[time] for time in range(segment.schedule_from, segment.last + 1)], segment.rows
            )
            skipped = segment.first - segment.schedule_from
            calls = tuple((index - skipped, first, count) for index, first, count in longer.calls if index >= skipped)
            substitutes |= dict.fromkeys(longer.steps[skipped:], ())
            substitutes[longer.steps[-1]] = (Chain(longer.steps[skipped:], calls),)
        return self.timeline.with_instructions(substituted(self.timeline.instructions, substitutes))

    def _row_step(self, time: int) -> Step | None:
        step = self.timeline.events[time].action
        if not isinstance(step, Step) or step.rows < 2 or step.batches > 1 or len(step.writes) != 1:
            return None
        is_only_writer = step.output in self.timeline.write_once and len(self.timeline.writes[step.output]) == 1
        return step if is_only_writer and step.writes[0].nbytes == step.output.nbytes else None

    def _earliest_start(self, last: int, longest: int) -> int:
        """A chain may grow backwards while all that read the new Step's output take it row by row."""
        heights: dict[Tensor, set[int]] = {}
        for time in range(last, last - longest, -1):
            step = self.steps.get(time)
            if not step:
                return time + 1
            gives = {step.rows} if isinstance(step.writes[0], WriteRows) else set()
            if not heights.get(step.output, set()) <= gives:
                return time + 1
            for read in step.reads:
                heights.setdefault(read.tensor, set()).add(window.height if (window := window_of(step, read)) else 0)
        return last - longest + 1

    def _chains(self, earliest: int, last: int, rows: int) -> Iterator[Segment]:
        """The last Step decides the order of the calls, so the longest chain's order serves every later start too."""
        lifetimes, usage = self.timeline.lifetimes, self.usage
        steps = [self.steps[time] for time in range(earliest, last + 1)]
        flow = RowFlow(interleave(steps, rows))
        workspace = np.zeros(flow.runs.shape[1], np.int64)
        outputs: list[int] = []
        savings: dict[Tensor, int] = {}
        cycles = refills = output_bytes = 0
        cache_share = 0.0
        for index, step in reversed(list(enumerate(steps))):
            time = earliest + index
            cycles += extra_cycles(step, rows)
            refills += refill_cycles(step, rows)
            cache_share += step.cache.share
            if time < lifetimes[step.output][1] <= last:
                ring, is_used = flow.ring(index)
                workspace += aligned(ring * step.output.nbytes // step.rows) * is_used
            else:
                outputs.append(index)
                output_bytes += usage.allocated[time]
            for scratch in step.scratch:
                workspace += aligned(scratch.nbytes) * flow.uses(index, scratch)
            savings.pop(step.output, None)
            for source in (read.tensor for read in step.reads if read.tensor in lifetimes):
                if lifetimes[source][1] <= last and usage.freed[lifetimes[source][1]] >= source.nbytes:
                    target = max(outputs, key=lambda each: steps[each].output.nbytes)
                    forbidden = [(-flow.lead(source, target), source.nbytes)]
                    savings[source] = saving(source, steps[target].output, forbidden)
            if step.takes_pushed_rows:
                savings.clear()
            needed = usage.live[time] + output_bytes + int(workspace.max()) - max(savings.values(), default=0)
            yield Segment(time, last, needed, cycles + round(evicted(cache_share) * refills), rows, earliest)
