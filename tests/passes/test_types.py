"""Every element type, in each place where no operator computes with it."""

import numpy as np
import pytest

import mcucc
from mcucc.ir import DType, Tensor
from support import Net, random_frames, run
from support.graphs import assign, branch, handle, less, loop, read, refusal

WITHOUT_C_TYPE = [DType.COMPLEX128, DType.INT4]
WITH_C_TYPE = [dtype for dtype in DType if dtype.is_numeric and dtype not in WITHOUT_C_TYPE]
VALUES = [0, 1, 1]


def constant(dtype):
    return Tensor("values", dtype, (3,), data=np.array(VALUES, dtype.numpy))


def unused_input(net, dtype):
    net.input(dtype, (3,))
    return net.constant(VALUES)


def returned_input(net, dtype):
    return net.input(dtype, (3,))


def returned_constant(net, dtype):
    return constant(dtype)


def through_a_variable(net, dtype):
    variable = handle(net, str(dtype))
    assign(net, variable, constant(dtype))
    return read(net, variable, constant(dtype))


def from_a_branch(net, dtype, flag=None):
    flag = flag or net.input("bool", ())
    return branch(net, flag, [], lambda _: [constant(dtype)], lambda _: [constant(dtype)])[0]


def from_a_known_branch(net, dtype):
    return from_a_branch(net, dtype, net.constant(True))


def state_from_a_known_branch(net, dtype):
    state = net.tensor(dtype, (3,), is_variable=True)
    return branch(net, net.constant(True), [state], lambda _, x: [x], lambda _, x: [x])[0]


def around_a_loop(net, dtype):
    def body(inner, counter, _):
        return [inner.add("ADD", counter, 50), constant(dtype)]

    values = [net.input("int32", ()), constant(dtype)]
    return loop(net, values, lambda inner, counter, _: less(inner, counter, 200), body)[1]


PLACES = [
    unused_input,
    returned_input,
    returned_constant,
    through_a_variable,
    from_a_branch,
    from_a_known_branch,
    around_a_loop,
]


@pytest.mark.parametrize("place", PLACES)
def test_values_come_through_whole(place):
    net = Net()
    net.outputs = [place(net, dtype) for dtype in WITH_C_TYPE]
    frames = random_frames(net.inputs, count=1)
    expected = frames if place is returned_input else [[VALUES]] * len(WITH_C_TYPE)
    for got, values in zip(run(net, frames).outputs, expected, strict=True):
        np.testing.assert_array_equal(got, values)


@pytest.mark.parametrize("dtype", WITHOUT_C_TYPE, ids=str)
@pytest.mark.parametrize("place", [*PLACES, state_from_a_known_branch])
def test_a_type_that_c_cannot_hold_is_refused(place, dtype):
    net = Net()
    net.outputs = [place(net, dtype)]
    assert str(dtype) in str(refusal(net))


@pytest.mark.parametrize("place", [unused_input, returned_input])
def test_the_zero_point_of_an_input_that_no_operator_reads_is_checked(place):
    net = Net()
    net.outputs = [place(net, DType.INT8)]
    net.inputs[0].quantization = net.tensor("int8", zero_point=300).quantization
    with pytest.raises(mcucc.ModelError, match="Input 0 .* has the zero point 300"):
        mcucc.build(net.file())
