"""WHILE, IF and composite operators, against LiteRT."""

import numpy as np
import pytest

import mcucc
from mcucc.ir.options import CompositeOptions
from mcucc.ir.step import Loop, steps_in
from support import Net, check, litert, random_frames, run
from support.graphs import branch, call, less, loop, prepared, refusal, subgraph, twin, working_ops


def counted(net, turns, values, body):
    """A loop whose body gets the counter and `values`, and returns the new values."""

    def whole(inner, counter, *rest):
        return [inner.add("ADD", counter, 1), *body(inner, counter, *rest)]

    return loop(net, [net.constant(0), *values], lambda inner, counter, *_: less(inner, counter, turns), whole)[1:]


def recurrent(net):
    """The shape of a Keras loop: the sequence and the weights are handed on unchanged."""

    def body(inner, counter, state, sequence, weights):
        mixed = inner.add(
            "ADD", inner.add("FULLY_CONNECTED", state, weights, None), inner.add("GATHER", sequence, counter)
        )
        return [inner.add("TANH", mixed), sequence, weights]

    weights = net.constant(np.float32(net.rng.normal(0, 0.5, (4, 4))))
    values = [net.constant(np.zeros((1, 4), np.float32)), net.input("float32", (5, 1, 4)), weights]
    return counted(net, 5, values, body)[:1]


def rotating(net):
    values = [net.input("int32", (3,)) for _ in range(3)]
    return counted(net, 4, values, lambda inner, _, a, b, c: [b, c, inner.add("SUB", a, c)])


def never_entered(net):
    return counted(net, 0, [net.input("int32", (3,))], lambda inner, _, x: [inner.add("MUL", x, 2)])


def until_large(net):
    def body(inner, x):
        return [inner.add("ADD", x, 17)]

    return loop(net, [net.input("int32", (1,))], lambda inner, x: less(inner, x, 20), body)


def nested(net):
    def outer(inner, counter, x):
        (y,) = counted(inner, 3, [x], lambda deepest, _, z: [deepest.add("ADD", z, 5)])
        return branch(inner, less(inner, counter, 2), [y], lambda n, z: [n.add("MUL", z, 2)], lambda n, z: [z])

    return counted(net, 4, [net.input("int32", (2,))], outer)


def branching(net):
    x = net.input("int8", (1, 5, 5, 3))

    def then(inner, image):
        return [inner.filtered("CONV_2D", image, (3, 3, 3, 3), like=image), image]

    def otherwise(inner, image):
        return [
            inner.add("TRANSPOSE", image, [0, 2, 1, 3], like=image),
            inner.add("REVERSE_V2", image, [1], like=image),
        ]

    return branch(net, less(net, net.input("float32", (1,)), 0.0), [x], then, otherwise)


def listed(net):
    """The converter's spelling of `items[counter] = item`."""

    def body(inner, counter, items, x):
        def bounds(index, rest):
            vector = inner.add("RESHAPE", index, [1])
            return inner.add("CONCATENATION", vector, rest, axis=0)

        def part(begin, size):
            return inner.add("SLICE", items, begin, size, output=inner.tensor("float32", (1, 3), dynamic_axes=(0,)))

        x = inner.add("MUL", x, 1.5)
        head, tail = part([0, 0], bounds(counter, [-1])), part(bounds(inner.add("ADD", counter, 1), [0]), [-1, -1])
        return [inner.add("CONCATENATION", head, x, tail, output=twin(inner, items), axis=0), x]

    return counted(net, 4, [net.constant(np.zeros((4, 3), np.float32)), net.input("float32", (1, 3))], body)[:1]


def growing(net, turns=4):
    def body(inner, _, x):
        return [inner.add("CONCATENATION", x, inner.add("ADD", x, 1), axis=0)]

    return counted(net, turns, [net.input("int32", (2,))], body)


def prefix_sums(net):
    def body(inner, counter, total, x):
        size = inner.add("RESHAPE", inner.add("ADD", counter, 1), [1])
        prefix = inner.add("SLICE", x, [0], size, output=inner.tensor("float32", (1,), dynamic_axes=(0,)))
        return [inner.add("ADD", total, inner.add("SUM", prefix, [0], keep_dims=True)), x]

    return counted(net, 5, [net.constant([0.0]), net.input("float32", (5,))], body)[:1]


def decided(net):
    """The branches differ in shape, and the condition follows from a shape."""
    x = net.input("float32", (2, 3))
    flag = less(net, net.add("RANK", x, output=net.tensor("int32")), 3)
    return branch(net, flag, [x], lambda n, y: [n.add("TANH", y)], lambda n, y: [n.add("SUM", y, [0])])


def composite(net):
    x = net.input("float32", (2, 3))
    swish = subgraph([x], lambda inner, y: [inner.add("MUL", y, inner.add("LOGISTIC", y))])
    outputs = call(net, "STABLEHLO_COMPOSITE", [x], [x], decomposition=swish)
    net.nodes[-1].options = CompositeOptions(name="test.swish", attributes=(0, 0, 1, 0, 0, 36, 1))  # An empty map.
    return outputs


def built(*cases):
    net = Net(seed=1)
    net.outputs = [tensor for case in cases for tensor in case(net)]
    return net


@pytest.mark.parametrize(
    "how", [{}, {"rewrite": False}, {"cpu": "cortex-m4", "optimize": "ram"}], ids=["on", "off", "m4"]
)
def test_loops_and_branches_equal_litert(how):
    net = built(recurrent, rotating, never_entered, until_large, nested, branching, listed)
    frames = random_frames(net.inputs, 6)
    assert {True, False} == set(
        frames[net.inputs.index(next(n for n in net.nodes if n.op == "LESS").inputs[0])].ravel() < 0
    )
    check(net, litert, frames=frames, **how)


def test_inlined_calls_equal_litert():
    check(built(growing, prefix_sums, decided, composite), litert)


def test_a_branch_may_give_one_value_twice_or_a_constant():
    """LiteRT leaves the second of two equal outputs unwritten."""
    net = Net()
    flag, x = net.input("bool", ()), net.input("int32", (2,))
    branch(net, flag, [x], lambda n, y: [n.add("NEG", y)] * 2, lambda n, y: [y, n.constant([7, 8])])
    expected = [[[-1, -2], [3, 4]], [[-1, -2], [7, 8]]]
    check(net, expected, frames=[np.array([True, False]), np.int32([[1, 2], [3, 4]])])


@pytest.mark.parametrize("case", [recurrent, listed])
def test_a_loop_of_fixed_shapes_stays_a_loop(case):
    assert working_ops(prepared(built(case))) == ["WHILE"]


def test_weights_that_a_loop_hands_on_stay_in_flash():
    (node,) = prepared(built(recurrent)).nodes
    assert [tensor.shape for tensor in node.outputs] == [(), (1, 4)]
    assert next(each for each in node.graphs["body"].nodes if each.op == "FULLY_CONNECTED").inputs[1].is_constant


def test_a_uniform_first_value_and_narrow_weights_stay_small_in_flash():
    net = Net()
    halves = np.float16(net.rng.normal(0, 0.3, (8, 8)))
    weights = net.add("DEQUANTIZE", halves, output=net.tensor("float32", (8, 8)))

    def body(inner, _, total, x, matrix):
        return [inner.add("ADD", inner.add("FULLY_CONNECTED", total, matrix, None), x), x, matrix]

    values = [net.constant(np.full((100, 8), 0.5, np.float32)), net.input("float32", (8,)), weights]
    net.outputs = counted(net, 2, values, body)[:1]
    assert check(net, litert).program.weight_bytes < 2 * halves.nbytes


def test_only_the_branch_that_is_taken_is_compiled():
    assert working_ops(prepared(built(decided))) == ["TANH"]


def test_unrolling_is_noted():
    program = mcucc.build(built(growing).file()).program
    assert program.outputs[0].shape == (32,)
    assert any("its 4 turns are unrolled" in note for note in program.notes)


def test_an_error_in_a_loop_ends_the_run():
    net = Net()
    values = [net.constant([0.0]), net.input("float32", (3, 1))]
    net.outputs = counted(net, 4, values, lambda n, i, total, x: [n.add("ADD", total, n.add("GATHER", x, i)), x])[:1]
    assert run(net, random_frames(net.inputs)).status == 1


def test_a_loop_that_grows_as_the_data_says_is_refused():
    net = Net()
    values = [net.input("int32", ()), net.input("int32", (2,))]

    def body(inner, counter, x):
        return [inner.add("ADD", counter, 1), inner.add("CONCATENATION", x, x, axis=0)]

    loop(net, values, lambda inner, counter, _: less(inner, counter, 3), body)
    (reason,) = refusal(net).reasons
    assert (
        "Operator 0 (WHILE)" in reason
        and "int32[2]" in reason
        and "int32[4]" in reason
        and "keep their shape" in reason
    )


def test_an_endless_loop_is_refused():
    net = Net()
    loop(net, [net.input("int32", ())], lambda inner, _: inner.constant(True), lambda n, x: [n.add("ADD", x, 1)])
    assert "never end" in str(refusal(net))


def test_branches_of_different_shapes_are_refused():
    net = Net()
    x = net.input("float32", (2, 3))
    branch(net, net.input("bool", ()), [x], lambda n, y: [n.add("TANH", y)], lambda n, y: [n.add("SUM", y, [0])])
    assert "one branch gives [float32[2,3]] and the other [float32[3]]" in str(refusal(net))


def test_a_fault_in_a_body_is_named_once_with_its_subgraph():
    net = Net()

    def body(inner, _, x):
        return [inner.add("ADD", x, inner.add("RANDOM_UNIFORM", [3], output=twin(inner, x)))]

    net.outputs = counted(net, 3, [net.input("float32", (3,))], body)
    (reason,) = refusal(net).reasons
    assert reason.startswith("Operator 1 of subgraph 2 (RANDOM_UNIFORM)")


def doubling(net):
    """The condition reads a value that another one feeds."""

    def body(inner, total, step, x):
        return [inner.add("ADD", total, step), inner.add("MUL", step, 2), inner.add("NEG", x)]

    values = [net.constant(0), net.constant(1), net.input("float32", (2,))]
    return loop(net, values, lambda inner, total, *_: less(inner, total, 100), body)[2:]


def loops_of(case):
    return [each for each in mcucc.build(built(case).file()).program.instructions if isinstance(each, Loop)]


@pytest.mark.parametrize(
    ("case", "trips"), [(recurrent, 5), (never_entered, 0), (doubling, 7), (nested, 4), (until_large, None)]
)
def test_a_loop_knows_its_trip_count_if_only_constants_decide_it(case, trips):
    assert [each.trips for each in loops_of(case)] == [trips]


def sliced_in(net):
    def body(inner, counter, items, x):
        start = inner.add("PACK", counter, 0, values_count=2)
        return [inner.add("DYNAMIC_UPDATE_SLICE", items, x, start), inner.add("NEG", x)]

    return counted(net, 4, [net.input("float32", (4, 3)), net.input("float32", (1, 3))], body)[:1]


def read_after_update(net):
    def body(inner, counter, items, total):
        changed = inner.add("DYNAMIC_UPDATE_SLICE", items, [9.0], inner.add("RESHAPE", counter, [1]))
        return [changed, inner.add("ADD", total, inner.add("SUB", changed, items))]

    return counted(net, 4, [net.input("float32", (4,)), net.input("float32", (4,))], body)


@pytest.mark.parametrize("case", [listed, sliced_in])
def test_a_loop_does_not_copy_its_list(case):
    (turns,) = loops_of(case)
    assert max(step.output.nbytes for step in steps_in(turns.body) if step.is_copy) < 4 * 3 * 4


def test_a_value_is_updated_in_place_only_after_its_last_read():
    check(built(sliced_in, read_after_update, doubling), litert)
