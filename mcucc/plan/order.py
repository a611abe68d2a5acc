"""Searches for the order of a branching graph that keeps the fewest bytes alive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import islice
from typing import NamedTuple

from mcucc.ir import Tensor
from mcucc.ir.step import Branch, Instruction, Loop, steps_in
from mcucc.plan.dependencies import Dependencies
from mcucc.plan.timeline import Timeline

BEAM_WIDTH = 24
CHOICES = 8
"""Of the instructions that could run next, only the earliest in the order so far are tried."""
SEARCH_EFFORT = 300_000
"""Bounds the compile time: a graph with many instructions gets a narrower beam."""
MOST_SEARCHED = 3_500
"""With more instructions, the planner has no time to lay out a second order."""


class _Prefix(NamedTuple):
    """Some instructions in an order. Sets of instructions are bit masks."""

    peak: int
    live: int
    done: int
    ready: int
    last: int = -1
    before: _Prefix | None = None


def orders(timeline: Timeline) -> list[Timeline]:
    """A plain order, and one with a lower peak if one is found. Neither depends on the timeline's own order."""
    if any(step.error == "PENDING" for step in steps_in(timeline.instructions)):
        return [timeline]  # The order decides which layers have run when a run ends early.
    return _orders(timeline.with_instructions(list(map(_ordered_inside, timeline.instructions))))


def _ordered_inside(instruction: Instruction) -> Instruction:
    """A loop's or a branch's own order is kept on a tie, since it lets the values that it hands on stay in place."""

    def ordered(side: tuple[Instruction, ...]) -> tuple[Instruction, ...]:
        given = Timeline((), (), list(map(_ordered_inside, side)))
        return min(given, _orders(given)[-1], key=lambda each: _Peaks(Dependencies(each)).peak).instructions

    match instruction:
        case Loop(body=body):
            return replace(instruction, body=ordered(body))
        case Branch(flag, then, otherwise):
            return Branch(flag, ordered(then), ordered(otherwise))
    return instruction


def _orders(timeline: Timeline) -> list[Timeline]:
    plain = Dependencies(timeline).by_operands()
    if len(plain.instructions) > MOST_SEARCHED:
        return [plain]
    dependencies = Dependencies(plain)
    best = min(_Peaks(dependencies), _Peaks(Dependencies(dependencies.hungriest_first())), key=lambda each: each.peak)
    lowest = _searched(best) or best.timeline
    return [plain] if lowest is plain else [plain, lowest]


def _searched(graph: _Peaks) -> Timeline | None:
    """The same instructions in an order with a lower peak, found by a beam search, or None if it finds none."""
    timeline = graph.timeline
    count = len(timeline.instructions)
    beam, width = [graph.start], max(1, min(BEAM_WIDTH, SEARCH_EFFORT // (CHOICES * count + 1)))
    for _ in range(count):
        best: dict[int, _Prefix] = {}
        for prefix in beam:
            for index in islice(_members(prefix.ready), CHOICES):
                longer = graph.extended(prefix, index)
                if longer.peak < (best[longer.done].peak if longer.done in best else graph.peak):
                    best[longer.done] = longer
        beam = sorted(best.values(), key=lambda each: (each.peak, each.live))[:width]
    if not count or not beam:
        return None
    order, prefix = [], beam[0]
    while prefix.before:
        order.append(timeline.instructions[prefix.last])
        prefix = prefix.before
    return timeline.with_instructions(order[::-1])


class _Peaks:
    """Counts the bytes that are alive as an order grows."""

    def __init__(self, dependencies: Dependencies) -> None:
        self.timeline = timeline = dependencies.timeline
        count = len(timeline.instructions)
        self.needs = [sum(1 << each for each in needs) for needs in dependencies.needs]
        self.followers: list[list[int]] = [[] for _ in range(count)]
        self.touched = dependencies.touched
        self.users: defaultdict[Tensor, int] = defaultdict(int)
        self.inputs, self.outputs = {write.tensor for write in timeline.events[0].writes}, set(timeline.outputs)
        for index, needs in enumerate(dependencies.needs):
            for tensor in self.touched[index]:
                self.users[tensor] |= 1 << index
            for earlier in needs:
                self.followers[earlier].append(index)
        live = sum(tensor.nbytes for tensor in self.inputs if self.users[tensor])
        self.start = _Prefix(live, live, 0, sum(1 << index for index in range(count) if not self.needs[index]))
        self.peak = reduce(self.extended, range(count), self.start).peak
        """That of the timeline's own order."""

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
