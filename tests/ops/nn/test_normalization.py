"""Softmax and the other operators that normalise, and Circle's ROPE."""

import numpy as np
import pytest

import mcucc
from mcucc.ir.options import SoftmaxOptions
from support import Net, check, litert, random_frames

# An operator, its input's type, and its output's type, scale and zero point.
IN_TFLM = [
    ("SOFTMAX", "int8", "int8", 1 / 256, -128),
    ("SOFTMAX", "int8", "int16", 1 / 65536, -32768),
    ("SOFTMAX", "int16", "int16", 1 / 32768, 0),
    ("LOG_SOFTMAX", "int8", "int8", 1 / 16, 127),
    ("L2_NORMALIZATION", "int8", "int8", 1 / 128, 0),
    *((op, "float32", "float32", 0, 0) for op in ("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION")),
]
IN_LITERT = [
    ("SOFTMAX", "uint8", "uint8", 1 / 256, 0),
    ("LOG_SOFTMAX", "uint8", "uint8", 1 / 16, 255),
    ("L2_NORMALIZATION", "uint8", "uint8", 1 / 128, 128),
]


def random_vectors(kinds, count):
    net = Net(seed=count)
    for op, source, result, *quantization in kinds:
        for index in range(count):
            shape = (*[(60,), (1, 7, 3), (2, 9)][index % 3], [1, 2, 3, 10, 37][index % 5])
            scale = {"int16": 10 ** net.rng.uniform(-5, -2), "float32": 0}.get(source, 10 ** net.rng.uniform(-2.5, 0.3))
            options = {"beta": net.rng.choice([1.0, 0.4, 2.5])} if op == "SOFTMAX" else {}
            net.add(op, net.input(source, shape, scale), output=net.tensor(result, shape, *quantization), **options)
    return net


@pytest.mark.parametrize(("cpu", "count"), [("host", 15), ("cortex-m0plus", 3)])
def test_random_vectors(cpu, count):
    check(random_vectors(IN_TFLM, count), cpu=cpu)


def test_uint8():
    check(random_vectors(IN_LITERT, 10), litert, tolerance=1)


def test_short_int8_vectors_keep_tflms_length():
    net = Net()
    net.add(
        "L2_NORMALIZATION", net.input("int8", (17**3, 3), 0.1, 5), output=net.tensor("int8", (17**3, 3), 1 / 128, 0)
    )
    check(net, frames=[np.int8(np.indices((17,) * 3).reshape(1, 3, -1).transpose(0, 2, 1) - 3).copy()])


def test_sums_that_tflm_cannot_hold():
    net = Net()
    for op, depth, scale, zero_point in (("SOFTMAX", 600, 1 / 256, -128), ("LOG_SOFTMAX", 20000, 1 / 16, 127)):
        net.add(op, net.input("int8", (1, depth), 0.001), output=net.tensor("int8", (1, depth), scale, zero_point))
    net.nodes[0].options = SoftmaxOptions(beta=1.0)
    frames = random_frames(net.inputs)
    shares = [np.exp(each * 0.001) / np.exp(each * 0.001).sum(axis=-1, keepdims=True) for each in frames]
    check(net, [np.rint(256 * shares[0] - 128), np.rint(16 * np.log(shares[1]) + 127)], frames=frames, tolerance=1)


def test_local_response_sums_its_whole_window():
    """LiteRT's reference kernel leaves out the window's last element, so NumPy is the reference."""
    net, expected, settings = Net(), [], ((0, 1.0), (2, 0.75), (100, 0.5))
    for radius, beta in settings:
        source = net.input("float32", (1, 3, 2, 7))
        net.add("LOCAL_RESPONSE_NORMALIZATION", source, radius=radius, bias=1.5, alpha=0.3, beta=beta)
    frames = random_frames(net.inputs)
    for values, (radius, beta) in zip(frames, settings, strict=True):
        is_in_window = np.abs(np.subtract.outer(range(7), range(7))) <= radius
        expected.append(values / (1.5 + 0.3 * values**2 @ is_in_window) ** beta)
    assert check(net, expected, frames=frames).program.notes == ()


def test_circles_norms_and_rotations():
    net, functions = Net(circle=True), []

    def values(*shape):
        return np.float32(net.rng.normal(size=shape))

    def add(op, shape, operands, function, **options):
        net.add(op, net.input("float32", shape), *operands, **options)
        functions.append(lambda x: function(np.float64(x), *operands))

    def standard(x, axes):
        return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-3)

    def rms(x, gains, offsets=0):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-3) * gains + offsets

    def by_halves(x, sines, cosines):
        first, second = np.split(x, 2, -1)
        return x * cosines + np.concatenate([-second, first], -1) * sines

    def by_pairs(x, sines, cosines):
        return x * cosines + np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape) * sines

    def image(x, gains, offsets):
        return np.maximum(standard(x, (1, 2)) * gains + offsets, 0)

    def sequence(x, gains, offsets):
        return standard(x, 2) * gains[:, None] + offsets

    add("INSTANCE_NORM", (2, 3, 4, 5), [values(5), values(5)], image, epsilon=1e-3, fused_activation_function="RELU")
    add("INSTANCE_NORM", (2, 3, 7), [values(3), values(1)], sequence, epsilon=1e-3)
    add("RMS_NORM", (1, 4, 6), [values(6)], rms, epsilon=1e-3)
    add("RMS_NORM", (2, 2, 3, 5), [values(1), values(5)], rms, epsilon=1e-3)
    add("ROPE", (1, 3, 1, 8), [values(1, 1, 1, 8), values(1, 1, 1, 8)], by_halves, mode="GPT_NEOX")
    add("ROPE", (2, 3, 4, 6), [values(4, 6), values(4, 6)], by_pairs, mode="GPT_J")
    frames = random_frames(net.inputs)
    check(net, [np.stack([*map(f, each)]) for f, each in zip(functions, frames, strict=True)], frames=frames)


@pytest.mark.parametrize(
    ("op", "dtype", "operands", "words"),
    [
        ("SOFTMAX", "int8", [], "scale of 1/256"),
        ("LOG_SOFTMAX", "int8", [], "zero point of 127"),
        ("L2_NORMALIZATION", "int8", [], "scale of 1/128"),
        ("RMS_NORM", "float32", [[1.0, 2.0]], "each of the 4 channels"),
        ("ROPE", "float32", [[1.0, 2.0], [1.0, 2.0]], "do not match"),
    ],
)
def test_refusals(op, dtype, operands, words, tmp_path):
    net = Net(circle=True)
    net.add(op, net.input(dtype, (1, 4)), *operands)
    with pytest.raises(mcucc.ModelError, match=words):
        mcucc.build(net.file(), tmp_path)
