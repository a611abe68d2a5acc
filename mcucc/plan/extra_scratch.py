"""Spends RAM that row streaming has saved on kernels that are faster with much scratch."""

from __future__ import annotations

from dataclasses import replace

from mcucc.estimate.pauses import shortest_step
from mcucc.ir.step import Step, steps_in
from mcucc.ir.substitution import Substitutes, substituted
from mcucc.plan.choice import ALLOWED_SLOWDOWN, Planner, cycles
from mcucc.plan.layout import Layout
from mcucc.plan.timeline import Timeline

MOST_SCRATCH = 68 << 10
ROUNDS = 3


def with_extra_scratch(planner: Planner, timeline: Timeline, baseline: Layout, budget: int | None) -> Layout:
    """A clearly faster plan if one fits the budget and needs no more RAM than whole tensors would, else `baseline`."""
    steps = [step for step in steps_in(timeline.instructions) if step.with_more_scratch]
    if not _faster(steps, MOST_SCRATCH, timeline.max_step):
        return baseline
    limit = max(baseline.program.arena_bytes, planner.unstreamed().lower_bound)
    scratch = min(limit, MOST_SCRATCH)
    for _ in range(ROUNDS):
        if not (faster := _faster(steps, scratch, timeline.max_step)):
            break
        substitutes: Substitutes = {old: (new,) for old, new in faster.items()}
        layout = Planner(timeline.with_instructions(substituted(timeline.instructions, substitutes))).balanced()
        if layout.program.arena_bytes <= limit and (budget is None or layout.program.ram_bytes <= budget):
            return layout if cycles(layout.program) < (1 - ALLOWED_SLOWDOWN) * cycles(baseline.program) else baseline
        scratch = max(each.nbytes for step in faster.values() for each in step.scratch) * 3 // 4
    return baseline


def _faster(steps: list[Step], scratch: int, max_step: int | None) -> dict[Step, Step]:
    return {
        step: replace(other, origins=step.origins)
        for step in steps
        if step.with_more_scratch
        and (other := step.with_more_scratch(scratch))
        and other.cycles < (1 - ALLOWED_SLOWDOWN) * step.cycles
        and (max_step is None or shortest_step(other) <= max_step)
    }
