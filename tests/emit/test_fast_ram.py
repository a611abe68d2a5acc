"""With `fast_ram`, `check` fills both blocks with junk, and on the host poisons what each layer has not declared."""

from dataclasses import replace

import pytest

import mcucc
from mcucc.ir.program import Region
from mcucc.ir.step import Scratch
from mcucc.plan import plan
from mcucc.plan.checker import BrokenPlan, check_plan
from mcucc.plan.over_budget import OverBudget
from mcucc.targets.target import Goal
from plan.two_rams import check_halves
from support import check
from support.models import dense, streamed
from support.random_steps import RandomSteps


def test_a_half_and_a_quarter_give_the_same_bits():
    _, half, quarter = check_halves(streamed().file(), optimize="ram")
    assert half.far_bytes > 4 and quarter.far_bytes > 4


def test_scratch_and_rings_come_first():
    program = check(streamed(), cpu="cortex-m4", optimize="ram", fast_ram=800).program
    busiest = [place for key, place in program.places.items() if isinstance(key, Scratch)]
    assert busiest and all(place.region is Region.ARENA for place in busiest)
    assert [buffer.nbytes for buffer in program.buffers if buffer.is_far] == [program.inputs[0].nbytes]


def test_an_arena_that_holds_everything_keeps_the_same_functions():
    assert check(dense(), fast_ram="1k").program.far_bytes == 4


def test_an_arena_cannot_be_empty():
    with pytest.raises(mcucc.UsageError, match="smaller than 4 bytes"):
        mcucc.build(dense().file(), cpu="host", fast_ram=0)


def test_inspect_gives_each_block_and_its_share():
    report = mcucc.inspect(streamed().file(), fast_ram=700)
    assert f"arena {report.arena_bytes:,}, far {report.far_bytes:,}" in str(report) and 0 < report.far_share < 0.5
    assert "to the far block" in str(report) and " of the far block" in report.as_html()
    assert max(layer.live_bytes for layer in report.layers) <= report.arena_bytes + report.far_bytes


@pytest.mark.parametrize("seed", range(60, 66))
def test_random_programs_keep_to_both_limits(seed):
    steps = RandomSteps(seed, length=12)

    def planned(budget=None, fast_bytes=None):
        return plan(steps.inputs, steps.outputs, steps.instructions, Goal.SPEED, budget, fast_bytes=fast_bytes)

    size = planned().arena_bytes // 3
    with pytest.raises(OverBudget) as refusal:
        planned(1, size)
    program = planned(refusal.value.least, size)
    assert program.arena_bytes <= size and program.ram_bytes <= refusal.value.least
    with pytest.raises(BrokenPlan, match="outside the far"):
        check_plan(replace(program, far_bytes=program.far_bytes - program.alignment))
