"""Steps to a Program: their order, which of them take turns, and an address for every tensor."""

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
    """The goal's own plan, or if that is over budget the fastest that is not."""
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
