"""Lowers and plans a graph within the options' limits, with other kernels if the first choice does not keep to them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mcucc.driver.options import Options
from mcucc.emit.stack import wrapper_stack
from mcucc.estimate.pauses import shortest_step
from mcucc.ir import Graph
from mcucc.ir.program import Program
from mcucc.ir.step import steps_in
from mcucc.ops.core.lowering import lower
from mcucc.passes.long_layers import with_short_layers
from mcucc.plan import plan
from mcucc.plan.over_budget import OverBudget
from mcucc.plan.pushed_rows import with_pushed_rows
from mcucc.plan.step_bound import StepTooLong, refuse_long_steps
from mcucc.targets.target import Goal


def planned(graph: Graph, options: Options) -> Program:
    """Before a budget is given up on, the kernels that need less scratch are tried."""
    goal = options.target.goal
    if options.max_step and goal is Goal.SPEED:
        with suppress(OverBudget, StepTooLong):
            return _with_kernels_for(goal, graph, options, counts_on_scratch=True)
    try:
        return _with_kernels_for(goal, graph, options)
    except OverBudget as first:
        failures = [first]
    if goal is not Goal.RAM:
        try:
            with suppress(StepTooLong):
                return _with_kernels_for(Goal.RAM, graph, options)
        except OverBudget as second:
            failures.append(second)
    raise min(failures, key=lambda failure: failure.least)


def _with_kernels_for(goal: Goal, graph: Graph, options: Options, *, counts_on_scratch: bool = False) -> Program:
    """`counts_on_scratch` leaves whole the layers that keep to `--max-step` only if they get much scratch."""
    target, bound = replace(options.target, goal=goal), options.max_step
    if bound:
        graph = with_short_layers(graph, target, bound, counts_on_scratch=counts_on_scratch)
    instructions = lower(graph, target)
    if bound:
        certain = (step for step in steps_in(instructions) if not (counts_on_scratch and step.with_more_scratch))
        refuse_long_steps(((step, shortest_step(step)) for step in certain), bound)
    if options.input_rows:
        instructions = with_pushed_rows(graph.inputs, instructions)
    limits = options.max_ram, wrapper_stack(options), options.fast_ram, bound
    return plan(graph.inputs, graph.outputs, instructions, options.target.goal, *limits)
