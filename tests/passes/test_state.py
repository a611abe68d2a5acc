"""Resource variables, and the windows of streaming models."""

import numpy as np
import pytest

import mcucc
from support import Net, check, litert, random_frames, run, tflm
from support.graphs import assign, branch, call_once, handle, less, prepared, read, refusal, twin, working_ops


class Stream:
    """An int8 variable of some frames, with a random first value, and an input of new frames."""

    def __init__(self, net, first_values, frames, new=1, channels=8):
        self.net, self.frames = net, frames
        self.input = net.input("int8", (1, new, 1, channels))
        values = net.rng.integers(-128, 128, (1, frames, 1, channels), dtype=np.int8)
        name = f"v{len(first_values)}"
        first_values[name] = net.constant(values, self.input.scale, self.input.zero_point)
        self.variable = handle(net, name)
        self.past = read(net, self.variable, first_values[name])

    def last(self, x, frames):
        return self.net.add("STRIDED_SLICE", x, [0, -frames, 0, 0], [0] * 4, [1] * 4, like=x, end_mask=15)

    def joined(self, past):
        return self.net.add("CONCATENATION", past, self.input, like=past, axis=1)

    def advanced(self):
        window = self.joined(self.past)
        assign(self.net, self.variable, self.last(window, self.frames))
        return window

    def filtered(self, x):
        return self.net.filtered("DEPTHWISE_CONV_2D", x, (1, *x.shape[1:]), padding="VALID")


def sliced_after(net, first_values):
    stream = Stream(net, first_values, frames=4)
    return [stream.filtered(stream.advanced())]


def more_new_than_kept(net, first_values):
    stream = Stream(net, first_values, frames=2, new=3, channels=5)
    return [net.filtered("CONV_2D", stream.advanced(), (4, 3, 1, 5), padding="VALID")]


def long_window(net, first_values):
    stream = Stream(net, first_values, frames=10, new=3, channels=20)
    return [net.filtered("DEPTHWISE_CONV_2D", stream.advanced(), (1, 7, 1, 20), padding="VALID", dilation_h_factor=2)]


def strided(net, first_values):
    stream = Stream(net, first_values, frames=4, new=3, channels=33)
    return [net.filtered("CONV_2D", stream.advanced(), (4, 7, 1, 33), padding="VALID", stride_h=3)]


def pooled(net, first_values):
    stream = Stream(net, first_values, frames=8, channels=40)
    return [net.pooled("MAX_POOL_2D", stream.advanced())]


def sliced_before(net, first_values):
    stream = Stream(net, first_values, frames=5, new=2, channels=3)
    window = stream.joined(stream.last(stream.past, 3))
    assign(net, stream.variable, window)
    return [net.filtered("FULLY_CONNECTED", net.add("RESHAPE", window, [1, 15], like=window), (4, 15)), window]


def mixed_kernels(net, first_values):
    stream = Stream(net, first_values, frames=6)
    window = stream.advanced()
    short, long = (twin(net, window, (1, 7, 1, 4)) for _ in range(2))
    net.add("SPLIT_V", window, [4, 4], -1, output=[short, long], num_splits=2)
    return [stream.filtered(stream.last(short, 3)), stream.filtered(stream.last(long, 7))]


def past_is_read_too(net, first_values):
    stream = Stream(net, first_values, frames=3)
    return [stream.filtered(stream.advanced()), stream.filtered(stream.past)]


def oldest_is_kept(net, first_values):
    stream = Stream(net, first_values, frames=3)
    window = stream.joined(stream.past)
    assign(net, stream.variable, net.add("SLICE", window, [0] * 4, [1, 3, 1, 8], like=window))
    return [stream.filtered(window)]


def read_again(net, first_values):
    stream = Stream(net, first_values, frames=3)
    return [stream.filtered(stream.advanced()), stream.filtered(read(net, stream.variable, stream.past))]


def swapped(net, first_values):
    """A value that was read must outlast the next assignment."""
    one, other = (Stream(net, first_values, frames=1) for _ in range(2))
    assign(net, one.variable, net.add("ADD", other.past, other.input, like=one.past))
    assign(net, other.variable, net.add("ADD", one.past, one.input, like=other.past))
    return [one.past, other.past]


def built(*cases):
    net, first_values = Net(seed=2), {}
    net.outputs = [tensor for case in cases for tensor in case(net, first_values)]
    call_once(net, first_values)
    return net


@pytest.mark.parametrize(
    "how", [{}, {"rewrite": False}, *({"cpu": cpu} for cpu in ("cortex-m4", "cortex-m0plus", "cortex-m55"))], ids=str
)
def test_streams_equal_tflm(how):
    streams = (sliced_after, more_new_than_kept, long_window, strided, pooled, sliced_before, mixed_kernels)
    net = built(*streams, past_is_read_too, oldest_is_kept, read_again, swapped)
    check(net, tflm, frames=random_frames(net.inputs, 16), **how)


@pytest.mark.parametrize(
    ("case", "windows"),
    [(sliced_after, [5 * 8]), (more_new_than_kept, [5 * 5]), (sliced_before, [5 * 3]), (mixed_kernels, [3 * 4, 7 * 4])],
)
def test_a_window_is_held_once(case, windows):
    graph = prepared(built(case))
    assert not {"CONCATENATION", "STRIDED_SLICE"} & set(working_ops(graph))
    assert sorted(tensor.size for tensor in graph.tensors() if tensor.is_variable) == windows


@pytest.mark.parametrize(("optimize", "kernel"), [("speed", "ring_push"), ("flash", "copy")])
def test_a_long_window_is_a_ring_unless_flash_is_short(optimize, kernel):
    steps = mcucc.build(built(long_window).file(), cpu="cortex-m4", optimize=optimize).program.steps
    assert {step.kernel.name for step in steps[:-1]} == {kernel}


def test_a_variable_is_shared_with_a_branch():
    net = Net()
    x = net.input("float32", (1,))

    def accumulate(inner, value):
        variable = handle(inner, "total")
        assign(inner, variable, inner.add("ADD", read(inner, variable, value), value))
        return [value]

    branch(net, less(net, x, 0.0), [x], accumulate, lambda inner, value: [value])
    net.outputs = [read(net, handle(net, "total"), x)]
    call_once(net, {"total": net.constant([10.0])})
    frames = np.float32([[-1], [2], [-3], [4]])
    check(net, [np.float32([9, 9, 6, 6])], frames=[frames])
    check(net, litert, frames=[frames])


def test_a_variable_without_a_first_value_starts_at_the_zero_point():
    net = Net()
    x, variable = net.input("int8", (2,), 0.1, -7), handle(net, "last")
    net.outputs = [read(net, variable, x)]
    assign(net, variable, x)
    assert run(net, [np.int8([[1, 2], [3, 4]])]).outputs[0].tolist() == [[-7, -7], [1, 2]]


def test_a_variable_that_never_changes_is_a_constant():
    net = Net()
    weights = net.constant(np.float32(net.rng.normal(size=(3, 4))))
    net.add("FULLY_CONNECTED", net.input("float32", (1, 4)), read(net, handle(net, "weights"), weights), None)
    call_once(net, {"weights": weights})
    assert mcucc.build(net.file()).program.state_bytes == 0


def test_a_variable_that_changes_its_size_is_refused():
    net = Net()
    x = net.input("float32", (3,))
    assign(net, handle(net, "v"), x)
    net.outputs = [net.add("TANH", x)]
    call_once(net, {"v": net.constant([0.0, 0.0])})
    assert "assigns float32[3] to a variable that is float32[2]" in str(refusal(net))
