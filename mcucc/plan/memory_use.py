"""How many bytes are in use at each event. No choice of offsets can make the arena smaller than the most of these."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate

from mcucc.ir import Tensor
from mcucc.ir.step import Step
from mcucc.plan.alignment import aligned
from mcucc.plan.overlap import overlaps, saving
from mcucc.plan.timeline import Timeline
from mcucc.plan.views import find_views


class MemoryUse:
    """The rings and scratch of chains are not counted here, since they depend on the order of a chain's calls."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.groups, self.in_state = find_views(timeline)
        self.overlaps = [overlaps(timeline, time) for time in range(len(timeline.events))]
        self.rings = {
            write.tensor
            for time, event in enumerate(timeline.events)
            if event.action and not isinstance(event.action, Step)
            for write in event.writes
            if timeline.lifetimes[write.tensor][1] == time and any(read.tensor is write.tensor for read in event.reads)
        }
        self.allocated, self.freed = self._allocated_and_freed()
        self.live = [
            0,
            *accumulate(allocated - freed for allocated, freed in zip(self.allocated, self.freed, strict=True)),
        ]
        """The bytes that are in use as each event begins."""

    def _allocated_and_freed(self) -> tuple[list[int], list[int]]:
        """Bytes for each event. A part of a group is in use for as long as any tensor that covers it is."""
        allocated, freed = [0] * len(self.timeline.events), [0] * len(self.timeline.events)
        for group in self.groups:
            parts = [
                (at, at + aligned(each.nbytes), each) for each, at in group.offsets.items() if each not in self.rings
            ]
            edges = sorted({edge for start, stop, _ in parts for edge in (start, stop)})
            in_use: dict[int, tuple[int, int]] = {}
            for start, stop, tensor in parts:
                first, last = self.timeline.lifetimes[tensor]
                for index in range(bisect_left(edges, start), bisect_left(edges, stop)):
                    known = in_use.get(index, (first, last))
                    in_use[index] = min(first, known[0]), max(last, known[1])
            for index, (first, last) in in_use.items():
                allocated[first] += edges[index + 1] - edges[index]
                freed[last] += edges[index + 1] - edges[index]
        return allocated, freed

    def best_overlap(self, time: int) -> tuple[int, Tensor | None]:
        """The most bytes that this event's output can share with one input, and that input."""
        savings = [(saving(*pair, forbidden), pair[0]) for pair, forbidden in self.overlaps[time].items()]
        most, source = max(savings, key=lambda each: each[0], default=(0, None))
        return min(most, self.allocated[time], self.freed[time]), source

    def needed_at(self, time: int) -> int:
        action = self.timeline.events[time].action
        scratch = sum(aligned(each.nbytes) for each in action.scratch) if isinstance(action, Step) else 0
        return self.live[time] + self.allocated[time] + scratch - self.best_overlap(time)[0]
