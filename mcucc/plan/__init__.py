"""Steps to a Program: the order in which they run, and an address for every tensor.

Four things make the arena small. Tensors that are not needed at the same time share bytes (layout.py). A copy is
dropped if both sides can have one address (views.py). An output overlaps the input that it is computed from
(overlap.py). And neighbouring Steps form a chain, in which each computes a few rows at a time, so that only those rows
are kept (streaming.py). choice.py weighs these against time, and checker.py proves the result right.
"""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.ir import Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Instruction
from mcucc.plan.checker import check_plan
from mcucc.plan.choice import Planner
from mcucc.plan.extra_scratch import with_extra_scratch
from mcucc.plan.over_budget import OverBudget
from mcucc.plan.timeline import Timeline
from mcucc.targets.target import Goal


def plan(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    instructions: Sequence[Instruction],
    goal: Goal,
    budget: int | None,
    extra_stack: int = 0,
) -> Program:
    """Gives the plan that suits the goal. If that needs more RAM than the budget, gives the fastest plan that fits."""
    timeline = Timeline(inputs, outputs, instructions, extra_stack)
    planner = Planner(timeline)
    layout = planner.smallest() if goal is Goal.RAM else planner.balanced()
    if goal is Goal.SPEED:
        layout = with_extra_scratch(planner, timeline, layout, budget)
    if budget is not None and layout.program.ram_bytes > budget:
        layout = planner.fastest_within(budget)
        if layout.program.ram_bytes > budget:
            raise OverBudget(layout, budget)
    check_plan(layout.program)
    return layout.program
