"""Layers with int16 or uint8 values, int4 weights, zero points, groups or extreme scales, in QEMU."""

from dataclasses import replace

import numpy as np
import pytest

from mcucc.ir import DType, Quantization
from support import ACTIVATIONS, Net, check, litert

CPUS = ["cortex-m4", "cortex-m55"]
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
    assert {name.split("_")[0] for name in result.kernels} <= {"dsp", "helium", "move", "copy"}
    return result


@pytest.mark.parametrize("cpu", CPUS)
def test_int16_values_and_int4_weights(cpu):
    net = Net(seed=len(cpu))
    for op in layers(2):
        random_layer(net, op, "int16", per_channel=op != "FULLY_CONNECTED")
        random_layer(net, op, "int8", per_channel=op != "FULLY_CONNECTED")
        retyped(net, DType.INT4)
    check_tuned(net, cpu=cpu)


@pytest.mark.parametrize("cpu", CPUS)
def test_uint8(cpu):
    net = Net(seed=len(cpu) + 2)
    for op in layers(3):
        random_layer(net, op, "uint8", per_channel=False)
        retyped(net, DType.UINT8, int(net.rng.integers(100, 156)))
    check_tuned(net, litert, cpu=cpu, optimize="ram")


@pytest.mark.parametrize("cpu", CPUS)
def test_groups_and_weights_with_a_zero_point(cpu):
    net = Net(seed=len(cpu) + 4)
    for groups in [2, 3, 2, 4, 5, 2]:
        random_layer(net, "CONV_2D", "int16" if groups == 3 else "int8", groups)
    net.filtered("CONV_2D", net.input("int8", (1, 4, 5, 6)), (12, 3, 3, 1))
    for lowest in [-127, -128, -128]:
        random_layer(net, "FULLY_CONNECTED", "int8", per_channel=False)
        retyped(net, zero_point=int(net.rng.integers(-20, 20)), lowest=lowest)
    check_tuned(net, cpu=cpu)
