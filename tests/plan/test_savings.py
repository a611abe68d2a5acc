"""Each way to save RAM, on a program whose least arena can be worked out by hand."""

from mcucc.ir import DType
from mcucc.ir.program import Region
from mcucc.ir.step import Chain, Read, ReadRows, Scratch, Write, WriteRows, forward_lead
from mcucc.kernels.common.copy import copy
from mcucc.plan import plan
from mcucc.plan.choice import Planner, cycles
from mcucc.plan.timeline import Timeline
from mcucc.targets.target import Goal
from support.random_steps import image, step, window


def planned(steps, goal=Goal.RAM, budget=None):
    return plan([steps[0].reads[0].tensor], [steps[-1].output], steps, goal, budget)


def test_lifetimes_let_a_chain_use_two_buffers():
    tensors = [image(1, size) for size in (400, 1000, 200, 1100, 100)]
    steps = [step(Read(a), Write(b)) for a, b in zip(tensors, tensors[1:], strict=False)]
    assert planned(steps).arena_bytes == 1400


def test_a_split_and_a_concatenation_need_no_copy():
    whole, joined = image(2, 100), image(2, 100)
    left, right, new_left, new_right = (image(1, 100) for _ in range(4))
    steps = [
        copy(whole, left),
        copy(whole, right, source_offset=100),
        step(Read(left, in_place=True), Write(new_left)),
        step(Read(right, in_place=True), Write(new_right)),
        copy(new_left, joined),
        copy(new_right, joined, target_offset=100),
    ]
    program = planned(steps)
    assert (len(program.steps), program.arena_bytes) == (2, 200)


def test_a_variable_is_read_where_it_is_until_it_changes():
    variable, source = image(1, 100, is_variable=True), image(1, 100)
    value, output = image(1, 100), image(1, 4)
    read, use, assign = copy(variable, value), step(Read(value), Write(output)), copy(source, variable)
    assert plan([source], [output], [read, use, assign], Goal.SPEED, None).places[value].region is Region.STATE
    use = step(Read(value), Read(variable), Write(output))  # it needs the old value and the new
    assert plan([source], [output], [read, assign, use], Goal.SPEED, None).places[value].region is Region.ARENA


def test_a_float_input_is_quantised_in_place():
    floats, integers = image(1, 1000, DType.FLOAT32), image(1, 1000)
    assert planned([step(Read(floats, lead=forward_lead(1000, 4, 1)), Write(integers))]).arena_bytes == 4000


def test_the_branch_that_shrinks_is_finished_first():
    source, output = image(1, 8), image(1, 8)
    large, small = [image(1, 1000), image(1, 1000)], [image(1, 8), image(1, 8)]
    steps = [step(Read(source), Write(each)) for each in large]
    steps += [step(Read(a), Write(b)) for a, b in zip(large, small, strict=True)]
    assert planned([*steps, step(*map(Read, small), Write(output))]).arena_bytes == 1016


def test_overlapping_layers_do_not_creep_down_the_arena():
    tensors = [image(1, 4000) for _ in range(9)]
    steps = [step(Read(a, lead=400), Write(b), cycles=10**6) for a, b in zip(tensors, tensors[1:], strict=False)]
    assert planned(steps, Goal.SPEED).arena_bytes == 4400


def residual_network():
    first = window(image(64, 4), 400)
    second = window(first.output, 400)
    total = image(64, 400)
    add = step(ReadRows(first.output), ReadRows(second.output), WriteRows(total), rows=64)
    strided = window(total, 400, stride=2)
    return [
        first,
        second,
        add,
        strided,
        step(ReadRows(strided.output), Scratch(8, kept=True), Write(image(1, 4)), rows=32),
    ]


def test_rows_stream_across_a_residual_and_a_stride_into_a_global_pool():
    program = planned(residual_network())
    (chain,) = program.instructions
    assert isinstance(chain, Chain)
    assert [program.places[each.output].ring for each in chain.steps] == [3, 1, 3, 1, 0]
    assert program.arena_bytes <= 256 + 8 * 400 + 12


def test_a_larger_budget_buys_a_faster_plan():
    steps = residual_network()
    least = planned(steps).ram_bytes
    planner = Planner(Timeline([steps[0].reads[0].tensor], [steps[-1].output], steps))
    programs = [planner.fastest_within(factor * least).program for factor in (1, 2, 4)]
    assert all(program.ram_bytes <= factor * least for program, factor in zip(programs, (1, 2, 4), strict=True))
    assert cycles(programs[0]) > cycles(programs[1]) > cycles(programs[2])


def test_branches_are_summed_as_they_are_computed():
    """The file lists thirty branches and then their sums, each of which takes the running total second."""
    source, branches = image(1, 100), [image(1, 100) for _ in range(30)]
    steps, total = [step(Read(source), Write(each)) for each in branches], branches[-1]
    for branch in branches[-2::-1]:
        steps.append(step(Read(branch), Read(total, in_place=True), Write(total := image(1, 100))))
    assert planned(steps).arena_bytes == 300
