"""`verify` passes an interpreter over only where it really is wrong, and there mcucc is right."""

import numpy as np
import pytest

from device.models import one_layer
from mcucc.formats import load
from mcucc.verify.interpreters import LITERT, LITERT_OPTIMISED, TFLM
from mcucc.verify.known_faults import known_faults, litert_for
from passes.test_control_flow import built, listed, recurrent
from support import Net, litert, random_frames, run, tflm

FUNCTIONS = {"TANH": np.tanh, "LOGISTIC": lambda x: (1 + np.tanh(x / 2)) / 2}


def spread(dtype):
    """One frame of 256 values, from the least to the greatest."""
    return np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, 256).round().astype(dtype)[None]


def stored(real, tensor):
    return np.clip(np.round(real / tensor.scale) + tensor.zero_point, *tensor.dtype.limits)


def clamped_int32(op):
    net, x = Net(), np.int32([[-9, 0, 3, 20]])
    net.add(op, net.input("int32", (4,)), [1] * 4, fused_activation_function="RELU6")
    return net, x, np.clip({"ADD": x + 1, "SUB": x - 1}[op], 0, 6)


def quotient(divisor):
    net, x = Net(), spread(np.int8)
    output = net.tensor("int8", (256,), 1.0, 3)
    net.add("DIV", net.input("int8", (256,), 1.0, 0), net.constant(np.full(256, 1, np.int8), divisor), output=output)
    return net, x, stored(x / divisor, output)


def sigmoid(op, dtype, input_scale, output_scale):
    net, x = Net(), spread(dtype)
    output = net.tensor(dtype, (256,), output_scale, -128 if (op, dtype) == ("LOGISTIC", "int8") else 0)
    net.add(op, net.input(dtype, (256,), input_scale, 0), output=output)
    return net, x, stored(FUNCTIONS[op](x * input_scale), output)


def int16_with_zero_point(op):
    net, x = Net(), spread(np.int16)
    source, output = net.input("int16", (1, 1, 256, 1), 1e-3, 2000), net.tensor("int16", (1, 1, 256, 1), 2e-3, -500)
    real = (x.reshape(1, *source.shape) - 2000.0) * source.scale
    if op == "CONV_2D":
        constants = net.constant(np.ones((1, 1, 1, 1), np.int8), 1.0), net.constant(np.int64([0]), source.scale)
        net.add(op, source, *constants, output=output, padding="VALID", stride_h=1, stride_w=1)
    else:
        net.add(op, source, output=output)
    return net, x.reshape(real.shape), stored(real if op == "CONV_2D" else np.clip(real, 0, 6), output)


@pytest.mark.parametrize(
    ("make", "arguments", "faulty"),
    [
        (clamped_int32, ["ADD"], {TFLM}),
        (clamped_int32, ["SUB"], set()),
        (quotient, [10_000.0], {TFLM, LITERT}),
        (int16_with_zero_point, ["CONV_2D"], {TFLM}),
        (int16_with_zero_point, ["RELU6"], {TFLM}),
        (quotient, [2.0], set()),
        (sigmoid, ["TANH", "int8", 0.05, 1 / 64], {TFLM}),
        (sigmoid, ["TANH", "int8", 0.05, 1 / 128], set()),
        (sigmoid, ["LOGISTIC", "int8", 0.05, 1 / 64], {TFLM}),
        (sigmoid, ["LOGISTIC", "int16", 5.2, 2**-15], set()),
        (sigmoid, ["TANH", "int16", 5.2, 2**-15], set()),
        (sigmoid, ["TANH", "int16", 5.4, 2**-15], {TFLM, LITERT}),
    ],
)
def test_the_table_agrees_with_the_interpreters(make, arguments, faulty):
    net, frames, right = make(*arguments)

    def is_wrong(outputs):
        return np.abs(outputs[0] - np.float64(right)).max() > 1

    assert set(known_faults(load(net.file()).graphs[0])) == faulty
    assert is_wrong(tflm(net.file(), [frames])) == (TFLM in faulty)
    if LITERT in faulty:
        assert is_wrong(litert(net.file(), [frames]))
    if faulty:
        assert not is_wrong(run(net, [frames]).outputs)


@pytest.mark.parametrize(("zero_point", "faulty"), [(0, []), (3, [TFLM])])
def test_only_the_zero_point_of_a_sum_s_input_upsets_tflm(zero_point, faulty):
    net = Net()
    net.add("CUMSUM", net.input("int8", (4,), 0.1, zero_point), 0, output=net.tensor("int8", (4,), 0.4, -4))
    assert list(known_faults(load(net.file()).graphs[0])) == faulty


def test_tflm_is_not_trusted_with_shapes_that_change_in_a_loop():
    assert "stale shape" in known_faults(load(built(listed).file()).graphs[0])[TFLM]
    assert not known_faults(load(built(recurrent).file()).graphs[0])


def test_local_response_normalisation_is_compared_with_literts_default_kernel():
    net = Net()
    net.add("LOCAL_RESPONSE_NORMALIZATION", net.input("float32", (1, 1, 2, 7)), radius=1, bias=1.0, alpha=1.0, beta=0.5)
    frames = random_frames(net.inputs)
    got, interpreter = run(net, frames).outputs[0], litert_for(load(net.file()).graphs[0])
    assert interpreter is LITERT_OPTIMISED
    np.testing.assert_allclose(got, interpreter.run(net.file(), frames, [got.shape[1:]])[0], atol=1e-5)
    assert np.abs(got - litert(net.file(), frames)[0]).max() > 0.01


def test_a_sound_layer_is_no_known_fault():
    assert not known_faults(load(one_layer("RELU6").file()).graphs[0])
