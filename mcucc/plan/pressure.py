"""How many bytes are in use at each moment, which no choice of offsets can beat."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from mcucc.ir import Tensor
from mcucc.ir.step import Step
from mcucc.plan.alignment import aligned
from mcucc.plan.overlap import overlaps, saving
from mcucc.plan.timeline import Timeline
from mcucc.plan.views import find_views


class Pressure:
    """Chains' rings and scratch are left out."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.groups, self.in_state = find_views(timeline)
        self.overlaps = [overlaps(timeline, time) for time in range(len(timeline.moments))]
        self.rings = {
            write.tensor
            for time, moment in enumerate(timeline.moments)
            if moment.action and not isinstance(moment.action, Step)
            for write in moment.writes
            if timeline.spans[write.tensor][1] == time and any(read.tensor is write.tensor for read in moment.reads)
        }
        self.born, self.freed = self._births_and_deaths()
        self.held = [0, *accumulate(born - freed for born, freed in zip(self.born, self.freed, strict=True))]
        """What is alive as each moment begins."""

    def _births_and_deaths(self) -> tuple[list[int], list[int]]:
        """A stretch of a group is alive from the first to the last moment of the tensors that cover it."""
        born, freed = [0] * len(self.timeline.moments), [0] * len(self.timeline.moments)
        for group in self.groups:
            parts = [
                (at, at + aligned(each.nbytes), each) for each, at in group.offsets.items() if each not in self.rings
            ]
            edges = sorted({edge for start, stop, _ in parts for edge in (start, stop)})
            stretches: dict[int, tuple[int, int]] = {}
            for start, stop, tensor in parts:
                first, last = self.timeline.spans[tensor]
                for index in range(bisect_left(edges, start), bisect_left(edges, stop)):
                    known = stretches.get(index, (first, last))
                    stretches[index] = min(first, known[0]), max(last, known[1])
            for index, (first, last) in stretches.items():
                born[first] += edges[index + 1] - edges[index]
                freed[last] += edges[index + 1] - edges[index]
        return born, freed

    def best_overlap(self, time: int) -> tuple[int, Tensor | None]:
        """The most bytes that this moment's output can share with one input, and that input."""
        savings = [(saving(*pair, forbidden), pair[0]) for pair, forbidden in self.overlaps[time].items()]
        most, source = max(savings, key=lambda each: each[0], default=(0, None))
        return min(most, self.born[time], self.freed[time]), source

    def load(self, time: int) -> int:
        action = self.timeline.moments[time].action
        scratch = sum(aligned(each.nbytes) for each in action.scratch) if isinstance(action, Step) else 0
        return self.held[time] + self.born[time] + scratch - self.best_overlap(time)[0]
