"""Layers with int16, uint8 or float values, int4 weights, zero points, groups or transposed strides, on each set."""

from dataclasses import replace

import numpy as np
import pytest

from mcucc.ir import DType, Quantization
from support import ACTIVATIONS, Net, assert_close, check, litert, random_frames, run

CPUS = ["cortex-m4", "cortex-m55", "cortex-m0plus", "rv32imc"]
CHANNELS = [1, 2, 3, 4, 5, 8, 14, 17]


def retyped(net, dtype=DType.INT8, zero_point=0, lowest=-127):
    """Gives the last layer's weights another type or a zero point."""
    node = net.nodes[-1]
    weights = node.inputs[1]
    low, high = (lowest, 127) if dtype is DType.INT8 else dtype.limits
    scales = tuple(float(np.float32(scale * 255 / (high - low))) for scale in weights.quantization.scales)
    quantization = Quantization(scales, (zero_point,) * len(scales), weights.quantization.axis)
    values = net.rng.integers(low, high + 1, weights.shape).astype(dtype.numpy)
    node.inputs[1] = replace(weights, dtype=dtype, data=values, quantization=quantization)
    if node.optional(2):
        products = tuple(float(np.float32(scale * node.inputs[0].scale)) for scale in scales)
        node.inputs[2] = replace(node.inputs[2], quantization=Quantization(products, (0,) * len(scales), 0))


def random_layer(net, op, dtype, groups=1, per_channel=True):
    pick = net.rng.choice
    how = {"fused_activation_function": str(pick(ACTIVATIONS)), "per_channel": per_channel}
    depth, filters = pick(CHANNELS), pick(CHANNELS)
    if op == "FULLY_CONNECTED":
        depth *= pick([1, 4, 9])
        return net.filtered(op, net.input(dtype, (pick([1, 1, 2, 5]), depth)), (filters, depth), **how)
    kernel, dilation = pick([1, 1, 2, 3, 3, 5], 2), pick([1, 1, 1, 2], 2)
    size = (kernel - 1) * dilation + net.rng.integers(1, 8, 2)
    if pick(4) == 0:
        kernel[1] = size[1] = 1
    how |= {"padding": str(pick(["SAME", "VALID"])), "stride_h": int(pick([1, 1, 2])), "stride_w": int(pick([1, 1, 3]))}
    how |= {"dilation_h_factor": int(dilation[0]), "dilation_w_factor": int(dilation[1])}
    source = net.input(dtype, (pick([1, 1, 1, 2]), *size, depth * groups))
    if op == "CONV_2D":
        return net.filtered(op, source, (filters * groups, *kernel, depth), **how)
    multiplier = int(pick([1, 1, 1, 4]))
    return net.filtered(op, source, (1, *kernel, depth * multiplier), depth_multiplier=multiplier, **how)


def layers(count):
    return ["CONV_2D", "DEPTHWISE_CONV_2D", "CONV_2D", "FULLY_CONNECTED"] * count


def check_tuned(net, *reference, **how):
    result = check(net, *reference, **how)
    portable = {name.split("_")[0] for name in result.kernels} & {"conv", "matmul"}
    assert any("mixed" in name or "hybrid" in name for name in result.kernels)
    assert not portable or how["cpu"] not in CPUS[:2]
    return result


@pytest.mark.parametrize("cpu", CPUS)
def test_int16_values_and_int4_weights(cpu):
    net = Net(seed=CPUS.index(cpu))
    for op in layers(2):
        random_layer(net, op, "int16", per_channel=op != "FULLY_CONNECTED")
        random_layer(net, op, "int8", per_channel=op != "FULLY_CONNECTED")
        retyped(net, DType.INT4)
    check_tuned(net, cpu=cpu)


@pytest.mark.parametrize("cpu", CPUS[:3])
def test_uint8(cpu):
    net = Net(seed=CPUS.index(cpu) + 10)
    for op in layers(3):
        random_layer(net, op, "uint8", per_channel=False)
        retyped(net, DType.UINT8, int(net.rng.integers(100, 156)))
    check_tuned(net, litert, cpu=cpu, optimize="ram")


@pytest.mark.parametrize("cpu", [*CPUS[:2], "host"])
def test_groups_and_weights_with_a_zero_point(cpu):
    net = Net(seed=len(cpu) + 20)
    for groups in [2, 3, 2, 4, 5, 2]:
        random_layer(net, "CONV_2D", "int16" if groups == 3 else "int8", groups)
    net.filtered("CONV_2D", net.input("int8", (1, 4, 5, 6)), (12, 3, 3, 1))
    for lowest in [-127, -128, -128]:
        random_layer(net, "FULLY_CONNECTED", "int8", per_channel=False)
        retyped(net, zero_point=int(net.rng.integers(-20, 20)), lowest=lowest)
    check_tuned(net, cpu=cpu)


def quantized_copy(net, dtype):
    """Rounds the last layer's float weights to this type. Returns them as the file stores them, with their node."""
    node = net.nodes[-1]
    floats = node.inputs[1]
    scales = np.abs(floats.value).max(axis=tuple(range(1, floats.rank)), keepdims=True) / dtype.limits[1]
    steps = np.rint(floats.value / scales)
    node.inputs[1] = replace(floats, data=np.float32(steps * scales))
    return node, replace(net.constant(np.int8(steps), scales.ravel()), dtype=dtype)


@pytest.mark.parametrize("cpu", CPUS)
def test_hybrid_layers_stay_close_to_float(cpu):
    net, stored = Net(seed=len(cpu)), []
    for dtype, shape, filters, how in [
        (DType.INT8, (1, 4, 5, 6), (24, 3, 3, 6), {"fused_activation_function": "RELU6"}),
        (DType.INT4, (1, 3, 3, 33), (34, 1, 1, 33), {"fused_activation_function": "RELU"}),
        (DType.INT8, (1, 9, 1, 10), (40, 3, 1, 5), {}),
        (DType.INT8, (1, 1, 1, 700), (21, 1, 1, 700), {}),
    ]:
        net.filtered("CONV_2D", net.input("float32", shape), filters, **how)
        stored.append(quantized_copy(net, dtype))
    frames = [np.concatenate([each, 0 * each, 1e6 * each]) for each in random_frames(net.inputs, 1)]
    expected = litert(net.file(), frames)
    for node, weights in stored:
        node.inputs[1] = weights
    result = run(net, frames, cpu=cpu)
    for got, wanted in zip(result.outputs, expected, strict=True):
        for frame in range(2):
            assert_close(got[frame], wanted[frame])
    assert_close(result.outputs[3][2], expected[3][2])
    assert any("hybrid" in name or "sums" in name for name in result.kernels) or cpu == "cortex-m55"


def test_weights_that_the_file_dequantises_are_multiplied_in_float():
    net = Net()
    weights = net.constant(net.rng.integers(-127, 128, (32, 64), dtype=np.int8), 0.01)
    floats = net.add("DEQUANTIZE", weights, output=net.tensor("float32", weights.shape))
    net.add("FULLY_CONNECTED", net.input("float32", (1, 64)), floats, None)
    assert not any("hybrid" in name for name in check(net, litert).kernels)


@pytest.mark.parametrize("cpu", [*CPUS[:2], "host"])
def test_transposed_convolutions(cpu):
    net = Net(seed=len(cpu))
    pick = net.rng.choice
    for dtype in ["int8"] * 5 + ["int16"] * 2:
        size, kernel, strides = pick([1, 3, 4], 2), pick([2, 3, 4, 5], 2), pick([1, 2, 2, 3], 2)
        padding, depth, filters = str(pick(["SAME", "VALID"])), pick([4, 6]), pick([2, 3, 4])
        shape = (pick([1, 2]), *(size * strides + np.maximum(kernel - strides, 0) * (padding == "VALID")), filters)
        net.filtered("CONV_2D", net.input(dtype, (shape[0], *size, depth)), (filters, *kernel, depth))
        source, weights, bias = net.nodes.pop().inputs
        how = {"padding": padding, "stride_h": int(strides[0]), "stride_w": int(strides[1])}
        net.add("TRANSPOSE_CONV", np.int32(shape), weights, source, bias, output=net.tensor(dtype, shape), **how)
    assert any("spread_phases" in name for name in check(net, cpu=cpu).kernels)


@pytest.mark.parametrize("cpu", [*CPUS[:2], "host"])
def test_products_of_two_computed_matrices(cpu):
    net = Net(seed=len(cpu))
    for rows, depth, columns, transposed in [(9, 8, 6, False), (12, 19, 5, True), (8, 36, 8, False), (16, 7, 3, True)]:
        left = net.input("int8", (2, rows, depth))
        right = net.input("int8", (1 + transposed, *((columns, depth) if transposed else (depth, columns))))
        net.add("BATCH_MATMUL", left, right, like=net.tensor("int8", (), 0.3), adj_y=transposed)
    check_tuned(net, cpu=cpu)
