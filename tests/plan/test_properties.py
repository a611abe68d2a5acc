"""The checker, which `plan` always runs, accepts the plans of random programs."""

import itertools
import random

import pytest

from mcucc.estimate.pauses import calls_of, shortest_step
from mcucc.ir.step import steps_in
from mcucc.plan import plan
from mcucc.plan.choice import Planner, cycles
from mcucc.plan.offsets import Block, extent, solve
from mcucc.plan.over_budget import OverBudget
from mcucc.plan.pushed_rows import with_pushed_rows
from mcucc.plan.timeline import Timeline
from mcucc.targets.target import Goal
from support.random_steps import RandomSteps


def planned(steps, goal, budget=None):
    return plan(steps.inputs, steps.outputs, steps.instructions, goal, budget)


@pytest.mark.parametrize("seed", range(30))
def test_goals_trade_ram_for_time(seed):
    steps = RandomSteps(seed, length=16)
    smallest, balanced = (planned(steps, goal) for goal in (Goal.RAM, Goal.SPEED))
    unstreamed = Planner(Timeline(steps.inputs, steps.outputs, steps.instructions)).unstreamed().program
    assert smallest.ram_bytes <= balanced.ram_bytes
    assert cycles(balanced) <= 1.04 * cycles(unstreamed)


@pytest.mark.parametrize("seed", range(30, 36))
def test_the_least_ram_that_a_refusal_names_is_enough(seed):
    steps = RandomSteps(seed, length=12)
    with pytest.raises(OverBudget) as refusal:
        planned(steps, Goal.SPEED, 1)
    assert planned(steps, Goal.SPEED, refusal.value.least).ram_bytes <= refusal.value.least


def test_a_plan_is_the_same_every_time():
    first, second = (planned(RandomSteps(7), Goal.RAM) for _ in range(2))
    assert first.buffers == second.buffers


def test_offsets_keep_blocks_apart_and_mostly_meet_the_bound():
    met = 0
    for seed in range(40):
        rng = random.Random(seed)
        spans = {Block(4 * rng.randint(1, 50), 4): range(time, time + rng.randint(2, 5)) for time in range(14)}
        together = [pair for pair in itertools.combinations(spans, 2) if spans[pair[1]].start in spans[pair[0]]]
        for one, other in together:
            one.forbid(other, -one.size, other.size)
        bound = max(sum(block.size for block in spans if time in spans[block]) for time in range(14))
        at = solve(list(spans), bound)
        assert min(at.values()) >= 0
        assert all(at[one] + one.size <= at[other] or at[other] + other.size <= at[one] for one, other in together)
        met += extent(at) == bound
    assert met >= 36


def shuffled(instructions, rng):
    """Another order in which any two instructions that share a tensor which either writes keep their places."""

    def tensors(instruction):
        events = Timeline((), (), [instruction]).events
        return [{access.tensor for event in events for access in getattr(event, side)} for side in ("reads", "writes")]

    order = [(each, *tensors(each)) for each in instructions]
    for _ in range(20 * len(order) ** 2):
        at = rng.randrange(len(order) - 1)
        (_, reads, writes), (_, other_reads, other_writes) = order[at : at + 2]
        if not (writes & (other_reads | other_writes) or reads & other_writes):
            order[at : at + 2] = order[at + 1], order[at]
    return [each for each, _, _ in order]


@pytest.mark.parametrize("seed", range(40, 48))
def test_the_order_in_the_file_does_not_matter(seed):
    steps = RandomSteps(seed, length=16)
    other = plan(steps.inputs, steps.outputs, shuffled(steps.instructions, random.Random(seed)), Goal.RAM, None)
    assert other.arena_bytes == planned(steps, Goal.RAM).arena_bytes


@pytest.mark.parametrize("seed", range(50, 58))
def test_any_program_can_take_rows(seed):
    steps = RandomSteps(seed, length=12)
    program = plan(steps.inputs, steps.outputs, with_pushed_rows(steps.inputs, steps.instructions), Goal.RAM, None)
    assert program.row_taker.output is steps.inputs[0]


@pytest.mark.parametrize("seed", range(70, 78))
def test_any_program_keeps_to_the_least_bound_that_it_names(seed):
    steps = RandomSteps(seed, length=12)
    least = max(map(shortest_step, steps_in(steps.instructions)))
    program = plan(steps.inputs, steps.outputs, steps.instructions, Goal.RAM, None, max_step=least)
    assert max(cycles for _, cycles in calls_of(program)) <= least
