"""Steps to a Program: the order in which they run, and an address for every tensor.

Four things make the arena small. Tensors that are not needed at the same time share bytes (layout.py). A copy is
dropped if both sides can have one address (views.py). An output overlaps the input that it is computed from
(overlap.py). And neighbouring Steps form a chain, in which each computes a few rows at a time, so that only those rows
are kept (streaming.py). choice.py weighs these against time, and checker.py proves the result right.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mcucc.estimate.pauses import calls_of
from mcucc.ir import Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Instruction
from mcucc.plan.checker import check_plan
from mcucc.plan.choice import BUDGET_ROUNDS, Planner
from mcucc.plan.extra_scratch import with_extra_scratch
from mcucc.plan.layout import Layout, lay_out
from mcucc.plan.over_budget import OverBudget
from mcucc.plan.step_bound import refuse_long_steps
from mcucc.plan.timeline import Timeline
from mcucc.targets.target import Goal
from mcucc.util.errors import UsageError


def plan(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    instructions: Sequence[Instruction],
    goal: Goal,
    budget: int | None,
    extra_stack: int = 0,
    fast_bytes: int | None = None,
    max_step: int | None = None,
) -> Program:
    """Gives the plan that suits the goal. If that needs more RAM than the budget, gives the fastest plan that fits.

    With `fast_bytes`, what does not fit in an arena of that size goes in a far block. The budget is for both.
    With `max_step`, no call runs for more cycles than that without a pause.
    """
    timeline = Timeline(inputs, outputs, instructions, extra_stack, max_step)
    planner = Planner(timeline)
    layout = planner.smallest() if goal is Goal.RAM else planner.balanced()
    if goal is Goal.SPEED:
        layout = with_extra_scratch(planner, timeline, layout, budget)
    layout = _divided(layout, fast_bytes)
    if budget is not None and layout.program.ram_bytes > budget:
        layout = _within(planner, budget, fast_bytes)
    if max_step:
        refuse_long_steps(calls_of(layout.program), max_step)
    check_plan(layout.program)
    return layout.program


def _within(planner: Planner, budget: int, fast_bytes: int | None) -> Layout:
    """Two blocks hold a plan less tightly than one, so the plan may have to be smaller than the budget."""
    limit = budget
    for _ in range(1 if fast_bytes is None else BUDGET_ROUNDS):
        whole = planner.fastest_within(limit)
        layout = _divided(whole, fast_bytes)
        if (excess := layout.program.ram_bytes - budget) <= 0:
            return layout
        limit = min(limit, whole.program.ram_bytes) - excess
    layout = _divided(planner.smallest(), fast_bytes)
    if layout.program.ram_bytes > budget:
        raise OverBudget(layout, budget)
    return layout


def _divided(layout: Layout, fast_bytes: int | None) -> Layout:
    """If all fits in the arena, the far block is one unused word, so that the model's functions stay the same."""
    program = layout.program
    if fast_bytes is None:
        return layout
    if program.arena_bytes <= fast_bytes:
        return replace(layout, program=replace(program, far_bytes=program.alignment))
    if fast_bytes < program.alignment:
        raise UsageError(f"--fast-ram: the arena cannot be smaller than {program.alignment} bytes.")
    return lay_out(layout.timeline, fast_bytes)
