"""Weighs RAM against time. Estimates propose plans, and each proposal is then laid out to see what it really needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

from mcucc.estimate.run import single_pass
from mcucc.ir.program import Program
from mcucc.plan.layout import Layout, lay_out
from mcucc.plan.memory_use import MemoryUse
from mcucc.plan.moves import with_moves
from mcucc.plan.order import orders
from mcucc.plan.streaming import Segment, Streaming
from mcucc.plan.timeline import Timeline
from mcucc.plan.views import without_reshapes

ALLOWED_SLOWDOWN = 0.03
"""The share of the time that the default plan may spend to save RAM."""
MOVE_THRESHOLD = 1.02
"""Moves are tried if the arena is more than this many times its lower bound."""
BUDGET_ROUNDS = 4
"""How often the search for a plan within a budget lowers its limit and tries again."""
SEARCH_EFFORT = 700_000
"""Bounds the compile time. Each layout costs 100 for each event, and 1 for each tensor that is kept through it."""


class Planner:
    def __init__(self, timeline: Timeline) -> None:
        timeline, *others = orders(without_reshapes(timeline))
        total_lifetime = sum(last - first for first, last in timeline.lifetimes.values())
        self._layouts_left = SEARCH_EFFORT // (100 * len(timeline.events) + total_lifetime) - 1
        self.orders = [timeline, *(others if self._layouts_left > 0 else ())]
        self._layouts: dict[tuple[Timeline, tuple[Segment, ...]], list[Layout]] = {}

    @cached_property
    def streamings(self) -> list[Streaming]:
        return [Streaming(order) for order in self.orders if self._layouts_left > 0]

    def unstreamed(self) -> Layout:
        """The smallest plan in which every layer runs whole and no tensor is moved."""
        return min([self._in_plain_order, *map(lay_out, self.orders[1:])], key=_size_then_time)

    def balanced(self) -> Layout:
        """The smallest plan that is at most ALLOWED_SLOWDOWN slower than whole layers would be."""
        fastest = cycles(self._in_plain_order.program)
        allowance = ALLOWED_SLOWDOWN * fastest
        proposals: list[Layout] = []
        for share in (1, 0.6, 0.3, 0):  # moves and copies take time too, and chains may have to leave them some
            proposals += self._least_for(share * allowance)
            affordable = [layout for layout in proposals if cycles(layout.program) <= fastest + allowance]
            if not proposals or min(proposals, key=_size_then_time) in affordable or (share < 1 and affordable):
                break
        return min([*affordable, self._in_plain_order], key=_size_then_time)

    def smallest(self) -> Layout:
        return min([self.balanced(), *self._least_for(math.inf)], key=_size_then_time)

    def fastest_within(self, budget: int) -> Layout:
        """The fastest plan that fits the budget, or the smallest plan if none does."""
        smallest = self.smallest()
        fitting = []
        for streaming in self.streamings if smallest.program.ram_bytes <= budget else ():
            limit = budget - smallest.program.state_bytes - smallest.program.stack_bytes
            for _ in range(BUDGET_ROUNDS):
                if not (layouts := self._laid_out(streaming, limit)):
                    break
                fitting += [layout for layout in layouts if layout.program.ram_bytes <= budget]
                if (excess := min(layout.program.ram_bytes for layout in layouts) - budget) <= 0:
                    break
                limit = min(limit, layouts[0].lower_bound) - excess
        return min([*fitting, smallest], key=lambda layout: cycles(layout.program))

    @cached_property
    def _in_plain_order(self) -> Layout:
        return lay_out(self.orders[0])

    def _least_for(self, allowance: float) -> Iterator[Layout]:
        for streaming in self.streamings:
            yield from self._laid_out(streaming, streaming.lowest_limit(allowance))

    def _laid_out(self, streaming: Streaming, limit: int) -> list[Layout]:
        """The plan with the fastest chains within this limit, and the same plan with moves if they may help it."""
        chains = streaming.fastest(limit)
        if chains is None:
            return []
        if (key := (streaming.timeline, chains)) not in self._layouts:
            if self._layouts_left <= 0:
                return []
            timeline = streaming.applied(chains)
            self._layouts[key] = layouts = [lay_out(timeline)]
            if layouts[0].program.arena_bytes > MOVE_THRESHOLD * layouts[0].lower_bound:
                usage = MemoryUse(timeline)
                shared = {time: usage.best_overlap(time) for time in range(len(timeline.events))}
                inputs = {time: source for time, (saved, source) in shared.items() if saved and source}
                layouts.append(lay_out(with_moves(timeline, inputs)))
            self._layouts_left -= len(layouts)
        return self._layouts[key]


def cycles(program: Program) -> int:
    """An estimate, with each loop and both sides of each branch counted once."""
    return round(sum(single_pass(program).values()))


def _size_then_time(layout: Layout) -> tuple[int, int]:
    return layout.program.ram_bytes, cycles(layout.program)
