"""The float kernels for an FPU and for Helium, in blocks of every size and on windows of every kind."""

import numpy as np
import pytest

from support import ACTIVATIONS, Net, check, litert, random_frames

CPUS = ["cortex-m4", "cortex-m7", "cortex-m55"]


def dense_layers(net):
    for index, (vectors, depth, units) in enumerate([(1, 1, 16), (1, 17, 1), (1, 9, 42), (7, 6, 3), (5, 8, 17)]):
        activation = ACTIVATIONS[index % 4]
        source = net.input("float32", (vectors, depth))
        net.filtered("FULLY_CONNECTED", source, (units, depth), bias=index != 2, fused_activation_function=activation)


def convolutions(net):
    image, narrow = net.input("float32", (2, 7, 9, 3)), net.input("float32", (1, 23, 1, 2))
    net.filtered("CONV_2D", image, (8, 3, 3, 3), fused_activation_function="RELU")
    net.filtered("CONV_2D", image, (6, 4, 2, 3), stride_h=2, stride_w=3)
    net.filtered("CONV_2D", image, (8, 3, 3, 3), dilation_h_factor=2, dilation_w_factor=3)
    net.filtered("CONV_2D", image, (2, 9, 11, 3))
    net.filtered("CONV_2D", image, (15, 2, 2, 1), padding="VALID")
    net.filtered("CONV_2D", narrow, (7, 5, 1, 2), dilation_h_factor=2)
    net.filtered("DEPTHWISE_CONV_2D", image, (1, 3, 3, 6), depth_multiplier=2)


def channelwise_layers(net):
    for channels in (2, 13):
        image = net.input("float32", (1, 6, 8, channels))
        net.filtered("DEPTHWISE_CONV_2D", image, (1, 3, 3, channels), fused_activation_function="RELU6")
        net.filtered("DEPTHWISE_CONV_2D", image, (1, 2, 3, channels), stride_h=2, dilation_w_factor=2)
        net.pooled("MAX_POOL_2D", image, (3, 3), 2, "SAME")
        net.pooled("AVERAGE_POOL_2D", image, (3, 2), 1, "SAME")
        net.pooled("AVERAGE_POOL_2D", image, (2, 2), 2)


def transposed_convolutions(net):
    image = net.input("float32", (1, 4, 5, 3))
    for size, stride, padding, output in [(3, 2, "SAME", (8, 10)), (4, 3, "VALID", (13, 16)), (2, 1, "SAME", (4, 5))]:
        weights, bias = (np.float32(net.rng.normal(size=shape)) for shape in ((5, size, size, 3), 5))
        options = {"padding": padding, "stride_h": stride, "stride_w": stride}
        net.add("TRANSPOSE_CONV", [1, *output, 5], weights, image, bias, like=image, **options)


def narrow_weights(net):
    image = net.input("float32", (1, 5, 6, 7))
    for op, shape, axis in [("CONV_2D", (5, 3, 3, 7), 0), ("DEPTHWISE_CONV_2D", (1, 3, 3, 7), 3)]:
        bias = np.float32(net.rng.normal(size=shape[axis]))
        halves = net.constant(np.float16(net.rng.normal(size=shape)))
        scales = net.rng.uniform(0.001, 0.01, shape[axis])
        for stored in (halves, net.constant(net.rng.integers(-127, 128, shape, np.int8), scales, axis=axis)):
            weights = net.add("DEQUANTIZE", stored, like=image)
            net.add(op, image, weights, bias, padding="SAME", stride_h=1, stride_w=1)


FAMILIES = [dense_layers, convolutions, channelwise_layers, transposed_convolutions, narrow_weights]


def built(*families):
    net = Net(seed=3)
    for family in families:
        family(net)
    return net


def assert_all_are_tuned(result):
    assert all(name.startswith(("fpu_", "copy", "move")) for name in result.kernels), result.kernels


@pytest.mark.parametrize("cpu", CPUS)
def test_every_kind_of_layer(cpu):
    assert_all_are_tuned(check(built(*FAMILIES), litert, cpu=cpu))


def test_without_an_fpu_the_same_sources_run_in_c():
    check(built(*FAMILIES), litert, cpu="cortex-m4", flags=["-U__ARM_FP"])


@pytest.mark.parametrize("cpu", CPUS)
def test_clang_assembles_them_from_one_file(cpu):
    check(built(dense_layers, channelwise_layers, narrow_weights), litert, cpu=cpu, compiler="clang", single_file=True)


@pytest.mark.parametrize("width", [1, 10])
def test_streamed_rows_wrap_around_their_rings(width):
    net = Net(seed=4)
    x = net.filtered("CONV_2D", net.input("float32", (1, 200 // width + 21, width, 1)), (24, 3, min(width, 3), 1))
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 5, min(width, 3), 24), stride_h=2)
    x = net.filtered("CONV_2D", x, (24, 3, 1, 24), dilation_h_factor=2)
    net.filtered("CONV_2D", net.pooled("MAX_POOL_2D", x, (3, 1), 1, "SAME"), (1, 1, 1, 24))
    result = check(net, cpu="cortex-m4", optimize="ram")
    assert_all_are_tuned(result)
    assert any(place.ring for place in result.program.places.values())


@pytest.mark.parametrize("cpu", CPUS)
def test_an_activation_lets_nan_through(cpu):
    net = Net()
    net.filtered("FULLY_CONNECTED", net.input("float32", (4, 3)), (5, 3), fused_activation_function="RELU6")
    frames = random_frames(net.inputs)
    frames[0][0, 1, 2] = np.nan
    assert np.isnan(check(net, frames=frames, cpu=cpu).outputs[0][0, 1]).all()
