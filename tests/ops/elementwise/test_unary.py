"""Functions of one tensor, and conversions between types."""

import math

import numpy as np
import pytest

from support import Net, litert, run
from support.folding import check_and_fold

CPUS = ["host", "cortex-m0plus", "cortex-m4"]


def every_value(net, step=1):
    return [np.arange(*np.add(t.dtype.limits, (0, 1)), step, t.dtype.numpy)[None] for t in net.inputs]


def real_input(tensor, values):
    return (values.astype(float) - tensor.zero_point) * tensor.scale


def stored(tensor, real):
    return np.clip(np.round(real / tensor.scale) + tensor.zero_point, *tensor.dtype.limits)


def add_quantized_functions(net, dtype, size, scale):
    x, bits = net.input(dtype, (size,), scale), 8 if dtype == "int8" else 16
    logistic = net.tensor(dtype, (), 2**-8, -128) if bits == 8 else net.tensor(dtype, (), 2**-15)
    net.add("LOGISTIC", x, like=logistic)
    net.add("TANH", x, like=net.tensor(dtype, (), 2.0 ** (1 - bits), 0))
    net.add("RELU6", x, like=x)
    for op in ("RELU", "ABS", *(("ELU", "HARD_SWISH") if bits == 8 else ())):
        net.add(op, x, like=net.tensor(dtype, (), scale * net.rng.uniform(0.3, 2)))
    for alpha in (0.2, 1.5, -0.3, 0.0):
        net.add("LEAKY_RELU", x, like=net.tensor(dtype, (), scale * net.rng.uniform(0.3, 2)), alpha=alpha)
    positive = net.add("MAXIMUM", x, net.constant(np.array(x.zero_point, dtype), x.scale, x.zero_point), like=x)
    net.add("RSQRT", positive, like=net.tensor(dtype, (), net.rng.uniform(0.2, 2) / math.sqrt(scale) / 2**bits))
    for other in ("int8", "int16", "int32", *(("uint8",) if bits == 8 else ())):
        spread = 2.0 ** (bits - min(np.dtype(other).itemsize * 8, 20))
        net.add("QUANTIZE", x, like=net.tensor(other, (), scale * spread * net.rng.uniform(0.5, 2)))
    net.add("DEQUANTIZE", x, like=net.tensor("float32"))


def test_every_int8_value_equals_tflm():
    net = Net()
    for scale in np.geomspace(1e-3, 7.9, 7):
        add_quantized_functions(net, "int8", 256, scale)
    check_and_fold(net, frames=every_value(net))


@pytest.mark.parametrize(("cpu", "step"), [("host", 1), ("cortex-m0plus", 64)])
def test_every_int16_value_equals_tflm(cpu, step):
    net = Net()
    for scale in (2**-12, 2**-11, 3e-5, 1.7e-3):
        add_quantized_functions(net, "int16", 65536 // step, scale)
    check_and_fold(net, frames=every_value(net, step), cpu=cpu)


@pytest.mark.parametrize(("dtype", "size"), [("int8", 256), ("uint8", 256), ("int16", 65536)])
def test_quantized_functions_that_only_litert_has(dtype, size):
    net = Net()
    ops = {"int8": "EXP GELU LOG RELU_N1_TO_1 RELU_0_TO_1", "uint8": "RELU RELU6 HARD_SWISH", "int16": "EXP GELU"}
    for _ in range(3):
        x = net.input(dtype, (size,))
        for op in ops[dtype].split():
            net.add(op, x)
        if dtype == "uint8":
            net.add("LOGISTIC", x, like=net.tensor(dtype, (), 2**-8, 0))
            net.add("TANH", x, like=net.tensor(dtype, (), 2**-7, 128))
        else:
            net.add("GELU", x, approximate=True)
    check_and_fold(net, litert, frames=every_value(net), tolerance=int(dtype == "int16"))


def test_the_function_is_followed_where_tflm_is_wrong_or_absent():
    functions = {
        "LOGISTIC": lambda x: 0.5 + np.tanh(x / 2) / 2,
        "TANH": np.tanh,
        "RELU6": lambda x: np.clip(x, 0, 6),
        "NEG": np.negative,
        "SQUARE": np.square,
        "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    }
    cases = [("LOGISTIC", "int8", 4835, 2**-8, -128), ("TANH", "int8", 8, 2**-7, 0), ("TANH", "int8", 0.03, 0.01, 9)]
    cases += [("LOGISTIC", "int16", 17, 2**-15, 0), ("TANH", "int16", 17, 2**-15, 0)]
    cases += [("RELU6", "int8", 0.1, 6 / 255, -128), ("RELU6", "int16", 1e-3, 2e-4, 0), ("NEG", "int16", 1e-3, 2e-3, 0)]
    cases += [("NEG", "int8", 0.1, 0.07, 3), ("SQUARE", "int8", 0.02, 0.05, -128), ("HARD_SWISH", "int8", 0.1, 5e-4, 0)]
    net = Net()
    for op, dtype, scale, *output in cases:
        net.add(op, net.input(dtype, (256 ** np.dtype(dtype).itemsize,), scale), like=net.tensor(dtype, (), *output))
    frames = every_value(net)
    expected = [
        stored(node.output, functions[node.op](real_input(node.inputs[0], values)))
        for node, values in zip(net.nodes, frames, strict=True)
    ]
    check_and_fold(net, expected, frames=frames, tolerance=1)


@pytest.mark.parametrize("cpu", CPUS)
def test_float_and_integer_functions(cpu):
    net = Net()
    x = net.add("MUL", net.input("float32", (1, 7, 9)), 3.0)
    positive = net.add("ABS", x)
    for op in ("NEG SIGN SQUARE EXP SIN COS FLOOR CEIL ROUND LOGISTIC TANH ELU GELU HARD_SWISH RELU RELU6").split():  # noqa: SIM905
        net.add(op, x)
    for op in ("SQRT", "RSQRT", "LOG", "RELU_N1_TO_1", "RELU_0_TO_1"):
        net.add(op, x if "RELU" in op else positive)
    net.add("GELU", x, approximate=True)
    net.add("LEAKY_RELU", x, alpha=0.1)
    net.add("FAKE_QUANT", x, min=-0.7, max=4.2, num_bits=5)
    net.add("BUCKETIZE", x, like=net.tensor("int32"), boundaries=(-3.0, -0.5, 0.0, 0.0, 1.0, 2.5))
    net.add("ROUND", net.add("MUL", net.add("FLOOR", x), 0.5))
    whole = net.input("int32", (9,))
    for op in ("ABS", "NEG", "SIGN"):
        net.add(op, whole)
    net.add("DEQUANTIZE", net.input("float16", (33,)), like=x)
    check_and_fold(net, litert, cpu=cpu)


def test_casts():
    net = Net()
    types = ("float32", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "bool")
    for source in types:
        x = net.input(source, (9,), scale=0)
        x = net.add("MUL", net.add("ABS", x), 20.0) if source == "float32" else x
        for target in types:
            net.add("CAST", x, like=net.tensor(target, scale=0))
    check_and_fold(net, litert, flags=["-O0"])


@pytest.mark.parametrize("cpu", CPUS)
def test_quantize_rounds_as_tflm_at_every_tie(cpu):
    """The kernel multiplies by the inverse, and must notice wherever a division would round the other way."""
    net, frames = Net(), []
    for dtype, scale in [("int8", s) for s in (1 / 255, 1 / 127.5, 2**-7, 0.0371, 3.3e-9, 711)] + [("int16", 3e-4)]:
        output = net.tensor(dtype, (), scale)
        steps = np.arange(-260, 260) * (1 if dtype == "int8" else 127)
        ties = np.float32((steps + 0.5) * output.scale).view(np.int32)
        around = (ties[:, None] + np.int32([-200, -20, -3, -2, -1, 0, 1, 2, 3, 20, 200])).view(np.float32)
        frames.append(np.float32([*around.ravel(), *net.rng.normal(0, 2000 * scale, 999), 0, 1e9 * scale])[None])
        net.add("QUANTIZE", net.input("float32", frames[-1].shape[1:]), like=output)
    check_and_fold(net, frames=frames, cpu=cpu)


def test_quantize_saturates_and_needs_no_second_buffer():
    net = Net()
    net.add("QUANTIZE", net.input("float32", (1, 40, 6)), like=net.tensor("uint8", (), 0.01, 7))
    result = run(net, [np.resize(np.float32([np.inf, -np.inf, 3e38, -3e38, -0.0, 1e-45]), (1, 1, 40, 6))])
    assert (result.outputs[0] == [255, 0, 255, 0, 7, 7]).all()
    assert result.program.arena_bytes == 40 * 6 * 4
