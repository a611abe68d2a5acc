"""Chooses where chains start and stop, and how many rows a turn has."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcucc.ir import Tensor
from mcucc.ir.step import Chain, Step, WriteRows
from mcucc.ir.substitution import Substitutes, substituted
from mcucc.plan.alignment import aligned
from mcucc.plan.overlap import saving
from mcucc.plan.pressure import Pressure
from mcucc.plan.schedule import Traffic, extra_cycles, take_turns, turn_size, window_of
from mcucc.plan.timeline import Timeline

TURN_ROWS = (1, 2, 4)
LONGEST_CHAIN = 40
WORK = 250_000
"""The turns that may be tried in all. A graph that would need more gets shorter chains, or none."""


class Stretch(NamedTuple):
    """A way to run the moments from `first` to `last`: as a chain, or with no `rows` as they are."""

    first: int
    last: int
    load: int
    extra_cycles: int = 0
    rows: int = 0
    whole: int = 0
    """The chain's turns are those of the longer one that starts at this moment."""


class Streaming:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.pressure = timeline, Pressure(timeline)
        loads = [self.pressure.load(time) for time in range(len(timeline.moments))]
        self.stretches = [[Stretch(time, time, load)] for time, load in enumerate(loads)]
        """By their last moment."""
        self.steps = {time: step for time in range(len(loads)) if (step := self._row_step(time))}
        floor = max(load for time, load in enumerate(loads) if time not in self.steps)
        turns = sum(step.rows // turn_size(step, rows) + 8 for step in self.steps.values() for rows in TURN_ROWS)
        longest = min(LONGEST_CHAIN, WORK // (turns + 1))
        for last in self.steps if longest else ():
            if max(loads[max(0, last - 2) : last + 1]) > floor:
                first = self._earliest_start(last, longest)
                for rows in TURN_ROWS:
                    chains = self._chains(first, last, rows)
                    self.stretches[last] += (each for each in chains if each.load < max(loads[each.first : last + 1]))
        self.caps = sorted({max(floor, each.load) for ending in self.stretches for each in ending})

    def least_cap(self, allowance: float) -> int:
        """The lowest peak that costs no more than this many extra cycles."""

        def affordable(cap: int) -> bool:
            choice = self.fastest(cap)
            return choice is not None and sum(each.extra_cycles for each in choice) <= allowance

        return self.caps[bisect_left(self.caps, True, key=affordable)]

    def fastest(self, cap: int) -> tuple[Stretch, ...] | None:
        """The chains that keep every load within `cap`, if there are any."""
        costs: list[float] = [0]
        chosen: list[Stretch] = []
        for ending in self.stretches:
            fitting = [(costs[each.first] + each.extra_cycles, each) for each in ending if each.load <= cap]
            cost, stretch = min(fitting, default=(np.inf, ending[0]))
            costs.append(cost)
            chosen.append(stretch)
        if costs[-1] == np.inf:
            return None
        chains, time = [], len(chosen) - 1
        while time >= 0:
            chains += [chosen[time]] if chosen[time].rows else []
            time = chosen[time].first - 1
        return tuple(chains)

    def applied(self, chains: tuple[Stretch, ...]) -> Timeline:
        substitutes: Substitutes = {}
        for stretch in chains:
            longer = take_turns([self.steps[time] for time in range(stretch.whole, stretch.last + 1)], stretch.rows)
            skipped = stretch.first - stretch.whole
            calls = tuple((index - skipped, first, count) for index, first, count in longer.calls if index >= skipped)
            substitutes |= dict.fromkeys(longer.steps[skipped:], ())
            substitutes[longer.steps[-1]] = (Chain(longer.steps[skipped:], calls),)
        return self.timeline.with_instructions(substituted(self.timeline.instructions, substitutes))

    def _row_step(self, time: int) -> Step | None:
        step = self.timeline.moments[time].action
        if not isinstance(step, Step) or step.rows < 2 or step.batches > 1 or len(step.writes) != 1:
            return None
        is_only_writer = step.output in self.timeline.settled and len(self.timeline.writes[step.output]) == 1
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

    def _chains(self, earliest: int, last: int, rows: int) -> Iterator[Stretch]:
        """Turns are pulled from the chain's end, so those of the longest chain serve every later start as well."""
        spans, pressure = self.timeline.spans, self.pressure
        steps = [self.steps[time] for time in range(earliest, last + 1)]
        traffic = Traffic(take_turns(steps, rows))
        workspace = np.zeros(traffic.runs.shape[1], np.int64)
        outputs: list[int] = []
        savings: dict[Tensor, int] = {}
        cycles = output_bytes = 0
        for index, step in reversed(list(enumerate(steps))):
            time = earliest + index
            cycles += extra_cycles(step, rows)
            if time < spans[step.output][1] <= last:
                ring, is_used = traffic.ring(index)
                workspace += aligned(ring * step.output.nbytes // step.rows) * is_used
            else:
                outputs.append(index)
                output_bytes += pressure.born[time]
            for scratch in step.scratch:
                workspace += aligned(scratch.nbytes) * traffic.uses(index, scratch)
            savings.pop(step.output, None)
            for source in (read.tensor for read in step.reads if read.tensor in spans):
                if spans[source][1] <= last and pressure.freed[spans[source][1]] >= source.nbytes:
                    target = max(outputs, key=lambda each: steps[each].output.nbytes)
                    forbidden = [(-traffic.lead(source, target), source.nbytes)]
                    savings[source] = saving(source, steps[target].output, forbidden)
            load = pressure.held[time] + output_bytes + int(workspace.max()) - max(savings.values(), default=0)
            yield Stretch(time, last, load, cycles, rows, earliest)
