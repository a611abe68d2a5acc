"""TensorFlow's lists. No interpreter runs them, so the reference is NumPy, or LiteRT on the same steps unrolled."""

import numpy as np
import pytest

from mcucc.ir.step import Loop, steps_in
from support import Net, check, litert, random_frames, run
from support.graphs import branch, less, loop, refusal

STEPS = 6


def on_list(net, name, *inputs, output=None, prefix="Flex"):
    return net.add(f"{prefix}TensorList{name}", *inputs, output=output or net.tensor("variant"))


def each_step(net, values, body, steps=STEPS):
    def whole(inner, step, *rest):
        return [inner.add("ADD", step, 1), *body(inner, step, *rest)]

    return loop(net, [net.constant(0), *values], lambda inner, step, *_: less(inner, step, steps), whole)[1:]


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
@pytest.mark.parametrize(("prefix", "item_shape"), [("Flex", [-1, 3]), ("", -1)])
def test_running_sums_with_a_batch_that_the_file_leaves_open(cpu, prefix, item_shape):
    net = Net()

    def body(inner, step, results, total, items):
        item = on_list(inner, "GetItem", items, step, item_shape, output=inner.tensor("float32"), prefix=prefix)
        total = inner.add("ADD", total, item, output=inner.tensor("float32", total.shape))
        return [on_list(inner, "SetItem", results, step, total, prefix=prefix), total, items]

    items = on_list(net, "FromTensor", net.input("float32", (STEPS, 2, 3)), item_shape, prefix=prefix)
    length = on_list(net, "Length", items, output=net.tensor("int32"), prefix=prefix)
    empty = on_list(net, "Reserve", item_shape, length, prefix=prefix)
    results, *_ = each_step(net, [empty, net.constant(np.zeros((2, 3), np.float32)), items], body)
    net.outputs = [
        on_list(net, "Stack", results, item_shape, output=net.tensor("float32"), prefix=prefix),
        on_list(net, "Gather", results, [4, 1], item_shape, output=net.tensor("float32"), prefix=prefix),
    ]
    frames = random_frames(net.inputs)
    sums = frames[0].cumsum(axis=1)
    check(net, [sums, sums[:, [4, 1]]], frames=frames, cpu=cpu)


def test_loops_share_an_empty_list_and_store_items_of_different_shapes():
    net = Net()
    x, empty = net.input("int32", (2,)), on_list(net, "Reserve", -1, STEPS)

    def whole(inner, step, results, x):
        return [on_list(inner, "SetItem", results, step, inner.add("MUL", x, step)), x]

    def first_two(inner, step, results, x):
        def store(deep, results, step):
            return [on_list(deep, "SetItem", results, step, deep.add("ADD", step, 7))]

        return [*branch(inner, less(inner, step, 2), [results, step], store, lambda _, results, step: [results]), x]

    lists = [each_step(net, [empty, x], body)[0] for body in (whole, first_two)]
    net.outputs = [on_list(net, "Stack", each, -1, output=net.tensor("int32")) for each in lists]
    check(net, [np.outer(range(STEPS), [3, 5]), [7, 8, 0, 0, 0, 0]], frames=[np.int32([[3, 5]])])


def cell(net, x, state, is_hybrid):
    """A SimpleRNN's step, with the same numbers in any Net."""
    net.rng = np.random.default_rng(5)
    both = net.add("CONCATENATION", x, state, axis=1)
    if is_hybrid:
        weights = net.constant(net.rng.integers(-127, 128, (4, 7), np.int8), 0.004)
        return net.add("TANH", net.add("FULLY_CONNECTED", both, weights, None))
    narrow = net.add("QUANTIZE", both, like=net.tensor("int8", (), 0.03, 3))
    mixed = net.filtered("FULLY_CONNECTED", narrow, (4, 7), like=net.tensor("int8", (), 0.02, -5))
    return net.add("DEQUANTIZE", net.add("TANH", mixed, like=net.tensor("int8", (), 1 / 128, 0)), like=x)


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("length", [1, STEPS])
def test_a_quantised_body_equals_its_steps_unrolled(is_hybrid, length):
    net, plain, zeros = Net(), Net(), np.zeros((1, 4), np.float32)

    def body(inner, step, results, state, xs):
        state = cell(inner, inner.add("GATHER", xs, step), state, is_hybrid)
        return [on_list(inner, "SetItem", results, step if length > 1 else 0, state), state, xs]

    values = [on_list(net, "Reserve", [-1, 4], length), net.constant(zeros), net.input("float32", (STEPS, 1, 3))]
    net.outputs = [on_list(net, "Stack", each_step(net, values, body)[0], [-1, 4], output=net.tensor("float32"))]
    xs, states = plain.input("float32", (STEPS, 1, 3)), [plain.constant(zeros)]
    for step in range(STEPS):
        states.append(cell(plain, plain.add("GATHER", xs, step), states[-1], is_hybrid))
    plain.outputs = states[-length:]
    frames = random_frames(net.inputs)
    # LiteRT quantises a hybrid layer's input, and rounds an int8 layer's sums once where TFLM rounds twice.
    check(net, [np.stack(litert(plain.file(), frames), axis=1)], frames=frames, tolerance=0.04)


def filled(steps, length):
    net = Net()

    def body(inner, step, results, x):
        return [on_list(inner, "SetItem", results, step, x), x]

    values = [on_list(net, "Reserve", [8], length(net)), net.input("float32", (8,))]
    net.outputs = [on_list(net, "Stack", each_step(net, values, body, steps)[0], [8], output=net.tensor("float32"))]
    return net


def test_a_turn_stores_one_item():
    net = filled(50, lambda _: 50)
    frames = random_frames(net.inputs)
    program = check(net, [np.repeat(frames[0][:, None], 50, axis=1)], frames=frames).program
    (turns,) = (each for each in program.instructions if isinstance(each, Loop))
    assert turns.trips == 50
    assert max(step.output.nbytes for step in steps_in(turns.body) if step.is_copy) <= 4
    assert program.arena_bytes < 2 * 50 * 8 * 4


def test_an_index_past_the_end_is_an_error():
    net = filled(4, lambda _: 3)
    assert run(net, random_frames(net.inputs)).status == 1


def test_a_length_that_the_data_decides_is_refused():
    (reason,) = refusal(filled(4, lambda net: net.input("int32", ()))).reasons
    assert "FlexTensorListReserve" in reason and "computed at run time" in reason
