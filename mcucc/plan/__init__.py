"""Steps to a Program: their order, which of them take turns, and an address for every tensor."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.errors import BudgetError
from mcucc.graph import Tensor
from mcucc.plan.checker import check_plan
from mcucc.plan.choice import Planner
from mcucc.plan.layout import Layout
from mcucc.plan.roomy import with_roomy_kernels
from mcucc.plan.timeline import Timeline
from mcucc.program import Program
from mcucc.step import Instruction
from mcucc.target import Goal

NAMED_LAYERS = 8
NAMED_BUFFERS = 4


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
    layout = {Goal.SPEED: planner.balanced, Goal.RAM: planner.smallest, Goal.FLASH: planner.plainest}[goal]()
    if goal is Goal.SPEED:
        layout = with_roomy_kernels(planner, timeline, layout, budget)
    if budget is not None and layout.program.ram_bytes > budget:
        layout = planner.fastest_within(budget)
        if layout.program.ram_bytes > budget:
            raise OverBudget(layout, budget)
    check_plan(layout.program)
    return layout.program


class OverBudget(BudgetError):
    def __init__(self, smallest: Layout, budget: int) -> None:
        program = smallest.program
        self.least = program.ram_bytes
        names = list(dict.fromkeys(origin.label for step in smallest.peak for origin in step.origins))
        more = f" and {len(names) - NAMED_LAYERS} more" if len(names) > NAMED_LAYERS else ""
        largest = sorted({(buffer.nbytes, buffer.name) for buffer in program.buffers}, reverse=True)[:NAMED_BUFFERS]
        lines = [
            f"The model needs at least {self.least:,} bytes of RAM, and may have {budget:,}.",
            f"Its smallest plan: arena {program.arena_bytes:,}, state {program.state_bytes:,}, "
            f"stack {program.stack_bytes:,}.",
            f"At the peak: {', '.join(names[:NAMED_LAYERS]) or 'its inputs or outputs'}{more}.",
            "The largest buffers:",
            # A converter joins the names of all that it fused, and the end says most.
            *(f"{size:12,}  {name if len(name) <= 80 else '...' + name[-77:]}" for size, name in largest),
        ]
        super().__init__("\n".join(lines))
