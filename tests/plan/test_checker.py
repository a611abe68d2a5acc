"""The checker rejects broken plans."""

from dataclasses import replace

import pytest

from mcucc.ir import DType, Tensor
from mcucc.ir.program import Place, Program, Region
from mcucc.ir.step import Branch, Chain, Loop, Read, ReadRows, Scratch, Write, WriteRows
from mcucc.kernels.common.copy import copy
from mcucc.plan.checker import BrokenPlan, check_plan
from mcucc.plan.pushed_rows import with_pushed_rows
from support.random_steps import image, step, window

A, B, C = image(4, 8), image(4, 8), image(4, 8)
FLAG = Tensor("flag", DType.BOOL, ())


def program(instructions, offsets, inputs=(A,), outputs=(C,), rings=None):
    places = {key: Place(Region.ARENA, offset, key.nbytes) for key, offset in offsets.items()}
    for tensor, rows in (rings or {}).items():
        places[tensor] = replace(places[tensor], nbytes=rows * tensor.shape[2], ring=rows)
    return Program(inputs, outputs, tuple(instructions), places, (), 256, 0, 4, 0)


def assert_only_first_is_sound(make, sound, broken, complaint):
    check_plan(make(sound))
    with pytest.raises(BrokenPlan, match=complaint):
        check_plan(make(broken))


@pytest.mark.parametrize(
    ("offset", "complaint"), [(228, "outside"), (-4, "outside"), (66, "misaligned"), (28, "in use")]
)
def test_a_bad_offset(offset, complaint):
    steps = [step(Read(A), Write(C))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, C: at}), 32, offset, complaint)


def test_a_tensor_that_is_needed_later():
    steps = [step(Read(A), Write(B)), step(Read(B), Write(FLAG)), step(Read(A), Write(C))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, B: 32, C: 64, FLAG: at}), 64, 28, "overwritten")


def test_an_output_that_a_later_step_destroys():
    steps = [step(Read(A), Write(C)), step(Read(A), Write(B))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, B: at, C: 32}), 64, 60, "overwritten")


def test_equal_offsets_meet_only_in_one_block():
    def make(region):
        near = program([step(Read(A), Write(C))], {A: 0})
        return replace(near, places={**near.places, C: Place(region, 0, C.nbytes)}, far_bytes=C.nbytes)

    assert_only_first_is_sound(make, Region.FAR, Region.ARENA, "in use")


def test_too_little_lead():
    steps = [step(Read(A, lead=8), Write(C))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 32, C: at}), 24, 28, "in use")


def test_scratch_under_an_output():
    scratch = Scratch(8)
    steps = [step(Read(A), scratch, Write(C))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, C: 32, scratch: at}), 64, 60, "in use")


def test_a_view_whose_original_is_overwritten():
    def make(in_place):
        steps = [copy(A, B), step(Read(A, in_place=True), Write(C))]
        return program(steps, {A: 0, B: 0, C: 0 if in_place else 32}, outputs=(B, C))

    assert_only_first_is_sound(make, False, True, "overwritten")


def test_an_earlier_share_of_an_output():
    steps = [step(Read(A), Write(C)), step(Read(A), Write(B)), step(Read(A), Write(C))]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, B: at, C: 32}), 64, 32, "overwritten")


def test_what_the_next_round_of_a_loop_needs():
    loop = Loop((step(Read(A), Write(FLAG)),), FLAG, (step(Write(B)),))
    steps = [step(Read(A), Write(C)), loop]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, B: at, C: 32, FLAG: 64}), 64, 0, "overwritten")


def test_the_other_side_of_a_branch():
    otherwise = step(Write(B)), step(Read(A), Write(C))
    steps = [step(Write(FLAG)), Branch(FLAG, (step(Read(A), Write(C)),), otherwise)]
    assert_only_first_is_sound(lambda at: program(steps, {A: 0, B: at, C: 32, FLAG: 64}), 64, 0, "overwritten")


FIRST = window(A, 8)
SECOND = window(FIRST.output, 8)
CALLS = ((0, 0, 1), (0, 1, 1), (1, 0, 1), (0, 2, 1), (1, 1, 1), (0, 3, 1), (1, 2, 2))


def chained(calls=CALLS, ring=3, output_at=96):
    offsets = {A: 32, FIRST.output: 64, SECOND.output: output_at}
    return program([Chain((FIRST, SECOND), calls)], offsets, outputs=(SECOND.output,), rings={FIRST.output: ring})


def test_a_ring_that_is_too_small():
    assert_only_first_is_sound(lambda rows: chained(ring=rows), 3, 2, "overwritten")


def test_a_chain_that_catches_up_with_its_input():
    assert_only_first_is_sound(lambda at: chained(output_at=at), 32, 40, "overwritten")


@pytest.mark.parametrize(
    ("calls", "complaint"),
    [
        ((CALLS[0], CALLS[2], CALLS[1], *CALLS[3:]), "before it is written"),
        (CALLS[:-1], "2 of its 4 rows"),
        ((CALLS[0], *CALLS), "cannot be computed"),
        (((0, 0, 2), (1, 0, 1), (0, 2, 2), (1, 1, 3)), "both ends"),
    ],
)
def test_wrong_calls(calls, complaint):
    assert_only_first_is_sound(chained, CALLS, calls, complaint)


def test_an_accumulator_between_its_calls():
    totals = Scratch(8, kept=True)
    pool = step(ReadRows(FIRST.output), totals, Write(C), rows=4)
    chain = Chain((FIRST, pool), ((0, 0, 2), (1, 0, 2), (0, 2, 2), (1, 2, 2)))
    make = lambda at: program([chain], {A: 0, FIRST.output: 32, C: 64, totals: at})  # noqa: E731
    assert_only_first_is_sound(make, 96, 48, "overwritten")


def test_a_dropped_frame_must_leave_the_other_inputs_intact():
    taker, *_ = with_pushed_rows([A], [])
    add = step(ReadRows(A), ReadRows(B), WriteRows(C), rows=4)
    chain = Chain((taker, add), tuple((index, row, 1) for row in range(4) for index in (0, 1)))
    make = lambda at: program([chain], {A: 0, taker.scratch[0]: 32, B: 128, C: at}, inputs=(A, B))  # noqa: E731
    assert_only_first_is_sound(make, 96, 120, "overwritten")


def test_rows_must_be_taken_first():
    taker, *_ = with_pushed_rows([A], [])
    other = step(Read(B), Write(C))
    make = lambda steps: program(steps, {A: 0, taker.scratch[0]: 32, B: 64, C: 96}, inputs=(A, B))  # noqa: E731
    assert_only_first_is_sound(make, [taker, other], [other, taker], "too late")
