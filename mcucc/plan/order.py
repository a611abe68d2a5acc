"""Searches for the order of a branching graph that keeps the fewest bytes alive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mcucc.ir import Tensor
from mcucc.ir.step import steps_in
from mcucc.plan.timeline import Timeline

BEAM_WIDTH = 24
CHOICES = 8
"""Of the instructions that could run next, only the earliest in the file are tried."""
SEARCH_EFFORT = 300_000
"""Bounds the compile time: a graph with many instructions gets a narrower beam."""


class _Prefix(NamedTuple):
    """Some instructions in an order. Sets of instructions are bit masks."""

    peak: int
    live: int
    done: int
    ready: int
    last: int = -1
    before: _Prefix | None = None


def reordered(timeline: Timeline) -> Timeline | None:
    """The same instructions in an order with a lower peak, found by a beam search, or None if it finds none."""
    if any(step.error == "PENDING" for step in steps_in(timeline.instructions)):
        return None  # The order decides which layers have run when a run ends early.
    graph = _Dependencies(timeline)
    count = len(timeline.instructions)
    present = graph.start
    for index in range(count):
        present = graph.extended(present, index)

    beam, width = [graph.start], max(1, min(BEAM_WIDTH, SEARCH_EFFORT // (CHOICES * count + 1)))
    for _ in range(count):
        best: dict[int, _Prefix] = {}
        for prefix in beam:
            for index in islice(_members(prefix.ready), CHOICES):
                longer = graph.extended(prefix, index)
                if longer.peak < best.get(longer.done, present).peak:
                    best[longer.done] = longer
        beam = sorted(best.values(), key=lambda each: (each.peak, each.live))[:width]
    if not count or not beam:
        return None
    order, prefix = [], beam[0]
    while prefix.before:
        order.append(timeline.instructions[prefix.last])
        prefix = prefix.before
    return timeline.with_instructions(order[::-1])


class _Dependencies:
    def __init__(self, timeline: Timeline) -> None:
        count = len(timeline.instructions)
        self.needs = [0] * count
        self.followers: list[list[int]] = [[] for _ in range(count)]
        self.touched: list[list[Tensor]] = []
        self.users: defaultdict[Tensor, int] = defaultdict(int)
        self.inputs, self.outputs = set(timeline.inputs), set(timeline.outputs)
        writers: dict[Tensor, int] = {}
        for index, instruction in enumerate(timeline.instructions):
            events = Timeline((), (), [instruction]).events
            written = {write.tensor for event in events for write in event.writes}
            touched = written | {read.tensor for event in events for read in event.reads}
            for tensor in touched:
                self.needs[index] |= self.users[tensor] if tensor in written else writers.get(tensor, 0)
                self.users[tensor] |= 1 << index
            writers |= dict.fromkeys(written, 1 << index)
            self.touched.append([tensor for tensor in touched if tensor in timeline.lifetimes])
            for earlier in _members(self.needs[index]):
                self.followers[earlier].append(index)
        live = sum(tensor.nbytes for tensor in self.inputs if self.users[tensor])
        self.start = _Prefix(live, live, 0, sum(1 << index for index in range(count) if not self.needs[index]))

    def extended(self, prefix: _Prefix, index: int) -> _Prefix:
        done, allocated, freed = prefix.done | 1 << index, 0, 0
        for tensor in self.touched[index]:
            users = self.users[tensor]
            allocated += tensor.nbytes if not users & prefix.done and tensor not in self.inputs else 0
            freed += tensor.nbytes if users & done == users and tensor not in self.outputs else 0
        ready = prefix.ready ^ 1 << index
        for follower in self.followers[index]:
            if self.needs[follower] & done == self.needs[follower]:
                ready |= 1 << follower
        return _Prefix(
            max(prefix.peak, prefix.live + allocated), prefix.live + allocated - freed, done, ready, index, prefix
        )


def _members(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
