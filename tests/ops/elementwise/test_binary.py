"""Operators of two tensors: arithmetic, comparisons, logic and bits."""

import numpy as np
import pytest

from mcucc.ir.step import ERRORS
from support import ACTIVATIONS, Net, check, litert, random_frames, run
from support.folding import check_and_fold

CPUS = ["host", "cortex-m0plus"]
RELATIONS = ["EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"]


def shapes(rng, most=5):
    """Two that broadcast together."""
    whole = rng.integers(1, 5, rng.integers(0, most + 1))
    whole[:1] = rng.choice([1, 2])
    return [np.where(rng.random(len(whole)) < 0.3, 1, whole)[rng.choice([0, 0, 1, 2]) :] for _ in range(2)]


def operands(net, dtype, most=5):
    return [net.input(dtype, shape) for shape in shapes(net.rng, most)]


def boolean(net):
    return net.tensor("bool")


@pytest.mark.parametrize("cpu", CPUS)
def test_arithmetic_equals_tflm(cpu):
    net = Net(seed=len(cpu))
    for dtype in ("int8", "int16", "float32", "int32"):
        for op in ("ADD", "SUB", "MUL"):
            # TFLM ignores the activation of an int32 sum.
            for activation in ACTIVATIONS[: 1 if dtype == "int32" else 4]:
                net.add(op, *operands(net, dtype), fused_activation_function=activation)
        for op in ("SQUARED_DIFFERENCE", "MAXIMUM", "MINIMUM"):
            net.add(op, *operands(net, dtype, 4))
    for dtype, slope in (("int8", "int8"), ("int16", "int8"), ("float32", "float32")):
        net.add("PRELU", net.input(dtype, (1, 5, 4, 3)), net.input(slope, (1, 1, 3)))
    for op in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
        net.add(op, *operands(net, "float32", 4))
    for op in RELATIONS:
        for dtype in ("int8", "float32", "int32", "int64"):
            net.add(op, *operands(net, dtype, 4), like=boolean(net))
    for op in ("LOGICAL_AND", "LOGICAL_OR", "EQUAL", "NOT_EQUAL"):
        net.add(op, *operands(net, "bool", 4))
    net.add("LOGICAL_NOT", net.input("bool", (7,)))
    check_and_fold(net, cpu=cpu)


def test_every_pair_of_int8_values():
    net = Net()
    for _ in range(3):
        a, b = net.input("int8", (256, 1)), net.input("int8", (256,))
        for op in ("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU"):
            net.add(op, *((b, a) if op != "PRELU" else (b, b)))
        net.add("GREATER_EQUAL", a, b, like=boolean(net))
        divisors = np.int8([value for value in range(-128, 128) if value != b.zero_point])
        fine = net.tensor("int8", scale=a.scale / b.scale / 200)
        net.add("DIV", a, net.constant(divisors, b.scale, b.zero_point), like=fine)
    frames = [np.arange(-128, 128, dtype=np.int8).reshape(1, *tensor.shape) for tensor in net.inputs]
    check_and_fold(net, frames=frames)


def test_a_small_int8_quotient_is_zero():
    net = Net()
    dividend, divisors = net.input("int8", (256, 1), 0.1, 0), np.int8([-127, -3, 1, 60])
    net.add("DIV", dividend, net.constant(divisors, 0.1), like=net.tensor("int8", (), 1.0, 0))
    values = np.arange(-128, 128, dtype=np.int8).reshape(1, 256, 1)
    check_and_fold(net, [values / divisors], frames=[values], tolerance=0.51)


def test_images_with_operands_that_repeat():
    """These are the shapes of residual sums, gates and biases, whose kernels work on rows."""
    net = Net()
    for dtype in ("int8", "float32"):
        for other in [(1, 6, 5, 8), (8,), (1, 1, 1, 8), (5, 8), (1, 6, 1, 1), (1, 6, 5, 1), (6, 1, 8), ()]:
            image = net.filtered("CONV_2D", net.input(dtype, (1, 6, 5, 2)), (8, 3, 3, 2))
            product = net.add("MUL", net.input(dtype, other), net.add("ADD", image, net.input(dtype, other)))
            net.filtered("CONV_2D", product, (2, 1, 1, 8))
    check(net, optimize="ram")


@pytest.mark.parametrize("cpu", CPUS)
def test_what_only_litert_has(cpu):
    net = Net()
    divisors = np.array([-7, -2, -1, 1, 3, 100])
    for op in ("ADD", "SUB", "MUL"):
        net.add(op, *operands(net, "int64"))
        for activation in ACTIVATIONS[1:]:
            net.add(op, *operands(net, "int32"), fused_activation_function=activation)
    for op in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
        net.add(op, net.input("int32", (40, 1)), np.int32(divisors))
    net.add("FLOOR_MOD", net.input("int64", (40, 1)), divisors)
    net.add("POW", net.input("int32", (9, 1)), [0, 1, 2, 3])
    net.add("POW", net.add("ABS", net.input("float32", (9, 1))), [-1.5, 0, 0.5, 3])
    net.add("ATAN2", net.input("float32", (50,)), net.input("float32", (50,)))
    for dtype in ("int8", "uint8", "int16", "uint16", "int32", "uint32"):
        values = net.input(dtype, (3, 12), scale=0)
        net.add("BITWISE_XOR", values, net.input(dtype, (12,), scale=0), like=values)
        shifts = np.array([0, 1, 2, 3, 5, 7, 8, 15, 16, 31, 32, -1]).astype(dtype)
        net.add("RIGHT_SHIFT", values, shifts, like=values)
    check_and_fold(net, litert, cpu=cpu)


def test_uint8():
    net = Net()
    for op in ("ADD", "SUB", "MUL", "PRELU"):
        net.add(op, net.input("uint8", (2, 9, 4)), net.input("uint8", (4,)))
    check_and_fold(net, litert)


def test_int16_and_coarse_values_are_compared_as_numbers():
    net = Net()
    for dtype, scales in (("int16", (3e-4, 1e-4)), ("int16", (1e-4, 1e-4)), ("int8", (1e6, 3e6)), ("int8", (0, 0))):
        pair = [net.input(dtype, (500,), scale, zero_point=0) for scale in scales]
        net.add("GREATER", *pair, like=boolean(net))
    frames = random_frames(net.inputs)
    real = [values * (tensor.scale or 1.0) for tensor, values in zip(net.inputs, frames, strict=True)]
    check_and_fold(net, [a > b for a, b in zip(real[::2], real[1::2], strict=True)], frames=frames)


def test_integers_wrap_and_floats_round_down():
    net = Net()
    a, b, x, y = (net.input(dtype, (3,)) for dtype in ("int32", "int32", "float32", "float32"))
    for op in ("ADD", "MUL", "DIV", "FLOOR_DIV", "FLOOR_MOD"):
        net.add(op, a, b)
    net.add("FLOOR_DIV", x, y)
    least, most = -(2**31), 2**31 - 1
    frames = [
        np.int32([[least, most, -7]]),
        np.int32([[-1, 2, 2]]),
        np.float32([[1, 6, -1]]),
        np.float32([[0.1, 2, 0.1]]),
    ]
    expected = [[most, least + 1, -5], [least, -2, -14], [least, most // 2, -3], [least, most // 2, -4], [0, 1, 1]]
    check_and_fold(net, [np.array([each]) for each in (*expected, [9.0, 3.0, -10.0])], frames=frames)


@pytest.mark.parametrize(("op", "dtype"), [("DIV", "int8"), ("DIV", "int32"), ("FLOOR_MOD", "int64")])
def test_a_division_by_zero_is_an_error(op, dtype):
    net = Net()
    divisor = net.input(dtype, (3,))
    net.add(op, net.constant(np.array(5, dtype), divisor.scale or None), divisor)
    assert run(net, [np.array([[1, divisor.zero_point, 2]], dtype)]).status == ERRORS["DIVISION"][0]
