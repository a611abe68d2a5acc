"""Weighs RAM against time. Estimates propose plans, and each proposal is then laid out to see what it really needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

from mcucc.ir.program import Program
from mcucc.ir.step import Chain, Step
from mcucc.plan.layout import Layout, lay_out
from mcucc.plan.moves import with_moves
from mcucc.plan.order import reordered
from mcucc.plan.pressure import Pressure
from mcucc.plan.schedule import TURN_CYCLES
from mcucc.plan.streaming import Streaming, Stretch
from mcucc.plan.timeline import Timeline
from mcucc.plan.views import without_reshapes

FREE_TIME = 0.03
"""The share of the time that the default plan may spend to save RAM."""
WORTH_MOVING = 1.02
"""Moves are tried on a plan that is this far above its lower bound."""
BUDGET_ROUNDS = 4
WORK = 700_000
"""For all proposals together. A layout counts 100 for each moment, and 1 for each tensor that lives through it."""


class Planner:
    def __init__(self, timeline: Timeline) -> None:
        timeline = without_reshapes(timeline)
        lifetimes = sum(last - first for first, last in timeline.spans.values())
        self._layouts_left = WORK // (100 * len(timeline.moments) + lifetimes) - 1
        self.orders = [timeline, *filter(None, [reordered(timeline) if self._layouts_left > 0 else None])]
        self._layouts: dict[tuple[Timeline, tuple[Stretch, ...]], list[Layout]] = {}

    @cached_property
    def streamings(self) -> list[Streaming]:
        return [Streaming(order) for order in self.orders if self._layouts_left > 0]

    def plainest(self) -> Layout:
        """With no tables of turns and no further kernel."""
        return min([self._plain, *map(lay_out, self.orders[1:])], key=_size_then_time)

    def balanced(self) -> Layout:
        fastest = cycles(self._plain.program)
        allowance = FREE_TIME * fastest
        proposals: list[Layout] = []
        for share in (1, 0.6, 0.3, 0):  # moves and copies take time too, and chains may have to leave them some
            proposals += self._least_for(share * allowance)
            affordable = [layout for layout in proposals if cycles(layout.program) <= fastest + allowance]
            if not proposals or min(proposals, key=_size_then_time) in affordable or (share < 1 and affordable):
                break
        return min([*affordable, self._plain], key=_size_then_time)

    def smallest(self) -> Layout:
        return min([self.balanced(), *self._least_for(math.inf)], key=_size_then_time)

    def fastest_within(self, budget: int) -> Layout:
        """The smallest plan if none fits."""
        smallest = self.smallest()
        fitting = []
        for streaming in self.streamings if smallest.program.ram_bytes <= budget else ():
            cap = budget - smallest.program.state_bytes - smallest.program.stack_bytes
            for _ in range(BUDGET_ROUNDS):
                if not (layouts := self._laid_out(streaming, cap)):
                    break
                fitting += [layout for layout in layouts if layout.program.ram_bytes <= budget]
                if (excess := min(layout.program.ram_bytes for layout in layouts) - budget) <= 0:
                    break
                cap = min(cap, layouts[0].lower_bound) - excess
        return min([*fitting, smallest], key=lambda layout: cycles(layout.program))

    @cached_property
    def _plain(self) -> Layout:
        return lay_out(self.orders[0])

    def _least_for(self, allowance: float) -> Iterator[Layout]:
        for streaming in self.streamings:
            yield from self._laid_out(streaming, streaming.least_cap(allowance))

    def _laid_out(self, streaming: Streaming, cap: int) -> list[Layout]:
        """The plan with the fastest chains for this cap, and the same with moves if it may gain from them."""
        chains = streaming.fastest(cap)
        if chains is None:
            return []
        if (key := (streaming.timeline, chains)) not in self._layouts:
            if self._layouts_left <= 0:
                return []
            timeline = streaming.applied(chains)
            self._layouts[key] = layouts = [lay_out(timeline)]
            if layouts[0].program.arena_bytes > WORTH_MOVING * layouts[0].lower_bound:
                pressure = Pressure(timeline)
                shared = {time: pressure.best_overlap(time) for time in range(len(timeline.moments))}
                inputs = {time: source for time, (saved, source) in shared.items() if saved and source}
                layouts.append(lay_out(with_moves(timeline, inputs)))
            self._layouts_left -= len(layouts)
        return self._layouts[key]


def cycles(program: Program) -> int:
    """An estimate, with each loop and both sides of each branch counted once."""
    total = 0
    for moment in Timeline((), (), program.instructions).moments:
        if isinstance(chain := moment.action, Chain):
            total += sum(chain.steps[index].cycles_for(count) + TURN_CYCLES for index, _, count in chain.calls)
        elif isinstance(step := moment.action, Step) and not program.is_view(step):
            total += step.cycles
    return total


def _size_then_time(layout: Layout) -> tuple[int, int]:
    return layout.program.ram_bytes, cycles(layout.program)
