"""Dead and constant channels. Each case lists the output channels that its layers with weights must be left with."""

from dataclasses import replace

import numpy as np
import pytest

from support import Net, check, random_frames
from support.graphs import prepared

CASES = {}


def leaves(*channels):
    return lambda build: CASES.setdefault(build, list(channels)) and build


class Layers:
    def __init__(self, net):
        self.net = net
        self.image = net.input("int8", (1, 6, 6, 3), 1 / 32, 3)

    def add(self, op, x, shape, *, empty=(), unread=(), **options):
        y = self.net.filtered(op, x, shape, like=self.net.tensor("int8", (), 1 / 48, -9), **options)
        self.weights, self.bias = self.net.nodes[-1].inputs[1:]
        np.moveaxis(self.weights.data, 3 if op == "DEPTHWISE_CONV_2D" else 0, 0)[list(empty)] = 0
        self.weights.data[..., list(unread)] = 0
        return y

    def conv(self, x, channels, kernel=1, **options):
        return self.add("CONV_2D", x, (channels, kernel, kernel, x.shape[3]), **options)

    def depthwise(self, x, multiplier=1, **options):
        return self.add("DEPTHWISE_CONV_2D", x, (1, 3, 3, x.shape[3] * multiplier), **options)


@leaves(4, 4, 5)
def unread_through_a_depthwise_layer(it):
    it.conv(it.depthwise(it.conv(it.image, 12)), 5, unread=range(2, 10))


@leaves(8, 5)
def whole_words_of_channels_are_kept(it):
    it.conv(it.conv(it.image, 12), 5, unread=range(7))


@leaves(4, 5)
def constant_and_read_without_padding(it):
    it.conv(it.conv(it.image, 8, empty=range(4)), 5, 3, padding="VALID")


@leaves(8, 5)
def constant_and_read_with_padding(it):
    it.conv(it.conv(it.image, 8, empty=range(4)), 5, 3)


@leaves(4, 5)
def always_clamped_to_zero_and_read_with_padding(it):
    x = it.conv(it.image, 8, fused_activation_function="RELU")
    it.bias.data[:4] = -3 * 127 * 255
    it.conv(x, 5, 3)


@leaves(8, 5)
def clamped_for_all_inputs_but_the_furthest(it):
    x = it.conv(it.image, 8, fused_activation_function="RELU")
    it.weights.data[:4] = 127
    it.bias.data[:4] = -3 * 127 * (127 - 3) + round(x.scale / it.image.scale / min(it.weights.quantization.scales))
    it.conv(x, 5, 3)


@leaves(8, 5)
def tiny_scales_and_huge_biases(it):
    x = it.conv(it.image, 8)
    for tensor in (it.weights, it.bias):
        scales = np.float32(tensor.quantization.scales) * np.float32([1e-6] * 4 + [1] * 4)
        tensor.quantization = replace(tensor.quantization, scales=tuple(scales.tolist()))
    it.bias.data[:4] = [2**30 + 5, -(2**30) - 5, 2**31 - 2**20, 12345]
    it.conv(x, 5, 3)


@leaves(4, 4, 5)
def unread_on_both_sides_of_a_sum(it):
    x = it.conv(it.image, 8)
    it.conv(it.net.add("ADD", x, it.conv(x, 8, unread=range(4)), like=x), 5, unread=range(4))


@leaves(8, 8, 5)
def read_on_one_side_of_a_sum(it):
    x = it.conv(it.image, 8)
    it.conv(it.net.add("ADD", x, it.conv(x, 8), like=x), 5, unread=range(4))


@leaves(4, 5)
def unread_after_an_offset_a_pool_and_a_flattening(it):
    x = it.conv(it.image, 8)
    x = it.net.add("ADD", x, it.net.constant(np.arange(8, dtype=np.int8) * 9, 1 / 64), like=x)
    x = it.net.pooled("MAX_POOL_2D", x, (3, 3), 3)
    it.add("FULLY_CONNECTED", it.net.add("RESHAPE", x, [1, 32], like=x), (5, 32), unread=range(0, 32, 2))


@leaves(8, 5)
def also_an_output(it):
    x = it.conv(it.image, 8)
    it.conv(x, 5, unread=range(4))
    it.net.add("SOFTMAX", x, like=it.net.tensor("int8", (), 1 / 256, -128), beta=1.0)


@leaves(8, 16, 5)
def behind_a_depth_multiplier(it):
    it.conv(it.depthwise(it.conv(it.image, 8), 2), 5, unread=range(8))


@leaves(4, 5)
def nothing_is_read(it):
    it.conv(it.conv(it.image, 8), 5, unread=range(8))


def built(*cases):
    net = Net(seed=3)
    for case in cases:
        case(Layers(net))
    return net


@pytest.mark.parametrize("case", CASES)
def test_channels_that_are_left(case):
    graph = prepared(built(case))
    assert [node.output.shape[-1] for node in graph.nodes if len(node.inputs) == 3] == CASES[case]


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
def test_results_equal_tflm(cpu):
    net = built(*CASES)
    frames = random_frames(net.inputs, 4)
    for each in frames:
        each[0], each[1] = 127, -128
    check(net, frames=frames, cpu=cpu)


def test_a_constant_channel_that_must_stay_gets_an_ordinary_bias():
    assert np.abs(prepared(built(tiny_scales_and_huge_biases)).nodes[0].inputs[2].value).max() < 2**20
