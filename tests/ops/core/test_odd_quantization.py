"""Quantisations that the usual converters do not write: int16 zero points, and unlike scales around a copy."""

import numpy as np
import pytest

import mcucc
from mcucc.ir import DType
from support import Net, check, litert, random_frames
from support.folding import check_and_fold
from support.graphs import refusal

CPUS = ["host", "cortex-m0plus", "cortex-m4", "cortex-m55"]


def offset_input(net, shape, zero_point=2000):
    return net.input("int16", shape, 1e-4, zero_point)


def offset(net, zero_point=-3000, scale=2e-4):
    return net.tensor("int16", (), scale, zero_point)


def real(tensor, values):
    return (values.astype(float) - tensor.zero_point) * tensor.scale


def stored(tensor, values):
    return np.clip(np.round(values / tensor.scale) + tensor.zero_point, *tensor.dtype.limits)


@pytest.mark.parametrize("cpu", CPUS)
def test_int16_dense_layers_with_zero_points_equal_tflm(cpu):
    net = Net()
    for zero_point, shape in ((1500, (1, 21)), (-32768, (6, 16)), (32767, (1, 4, 24)), (0, (8, 32))):
        source, weights = offset_input(net, shape, zero_point), (12, shape[-1])
        for options in ({}, {"bias": False}, {"per_channel": False, "fused_activation_function": "RELU"}, {}):
            net.filtered("FULLY_CONNECTED", source, weights, like=offset(net), **options)
        bias = net.nodes[-1].inputs[2]
        bias.dtype, bias.data = DType.INT32, bias.data.astype(np.int32)
    check(net, cpu=cpu)


def test_int16_elementwise_operators_with_zero_points_equal_tflm():
    net = Net()
    for zero_point in (2000, -32768, 32767):
        a, b = offset_input(net, (8, 8), zero_point), offset_input(net, (8, 8), -1500)
        for op in ("ADD", "SUB"):
            net.add(op, a, b, like=offset(net, scale=5e-4))
        net.add("PRELU", a, net.constant(np.arange(8, dtype=np.int8), 0.1), like=offset(net))
        net.add("LEAKY_RELU", a, like=offset(net), alpha=0.2)
        net.add("MEAN", a, [1], like=offset(net))
        net.add("QUANTIZE", a, like=offset(net))
    check_and_fold(net)


def test_an_int16_quotient_with_zero_points_equals_litert():
    net = Net()
    net.add("DIV", offset_input(net, (64,)), offset_input(net, (64,), -1500), like=offset(net, scale=5e-4))
    check_and_fold(net, litert, tolerance=1)


def test_int16_straight_lines_with_zero_points_follow_the_function():
    functions = {
        "RELU": lambda x: np.maximum(x, 0),
        "RELU6": lambda x: np.clip(x, 0, 6),
        "ABS": abs,
        "NEG": np.negative,
    }
    net = Net()
    source = offset_input(net, (200,))
    outputs = [net.add(op, source, like=offset(net)) for op in functions]
    frames = random_frames(net.inputs)
    pairs = zip(outputs, functions.values(), strict=True)
    expected = [stored(output, function(real(source, frames[0]))) for output, function in pairs]
    check_and_fold(net, expected, frames=frames, tolerance=1)


@pytest.mark.parametrize("cpu", CPUS)
def test_int16_convolutions_apply_zero_points_also_to_their_padding(cpu):
    net = Net()
    source = offset_input(net, (1, 6, 5, 4), 9000)
    net.filtered("CONV_2D", source, (8, 3, 3, 4), like=offset(net))
    net.filtered("DEPTHWISE_CONV_2D", source, (1, 3, 3, 4), like=offset(net))
    frames = random_frames(net.inputs)
    padded = np.pad(real(source, frames[0][:, 0]), ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    expected = []
    for node, formula in zip(net.nodes, ("nyxcij,oijc->nyxo", "nyxcij,oijc->nyxc"), strict=True):
        _, weights, bias = node.inputs
        sums = np.einsum(formula, windows, weights.value) * weights.quantization.scales
        expected.append(stored(node.output, sums + bias.value * bias.quantization.scales))
    check(net, expected, frames=frames, tolerance=2, cpu=cpu)


def test_int16_zero_points_that_no_reference_takes_are_refused():
    net = Net()
    source = offset_input(net, (4, 4))
    for op, count in (("MUL", 2), ("SQUARED_DIFFERENCE", 2), ("BATCH_MATMUL", 2), ("TANH", 1)):
        net.add(op, *[source] * count, output=net.tensor("int16", (4, 4)))
    assert "must have a zero point of 0" in str(refusal(net))
    assert all(node.op in str(refusal(net)) for node in net.nodes)


def test_copies_between_unlike_scales_keep_tflms_bits_with_a_note_each():
    net = Net()
    image, wide = net.input("int8", (1, 4, 4, 2), 0.02, 0), net.input("int16", (1, 3), 1e-3)
    other = net.tensor("int8", (), 0.02, 49)
    net.add("PACK", image, image, like=other, axis=0)
    net.add("CONCATENATION", wide, wide, like=net.tensor("int16", (), 2e-3), axis=1)
    net.add("RESHAPE", image, [32], like=other)
    net.add("TRANSPOSE", image, [0, 3, 1, 2], like=other)
    net.add("GATHER", image, [1, 0], like=other, axis=1)
    net.add("MAXIMUM", image, image, like=other)
    notes = check(net).program.notes
    assert [f"({node.op})" in note for node, note in zip(net.nodes, notes, strict=True)] == [True] * len(net.nodes)
    assert "off by 49 of the output's steps" in notes[0]


def test_no_note_where_the_copy_is_right_or_the_values_are_rescaled():
    net = Net()
    source = net.input("int8", (2, 3), 0.02, 5)
    net.add("PACK", source, source, like=source, axis=0)
    net.add("RESHAPE", source, [6], like=net.tensor("int8", (), 0.0200001, 5))
    net.add("CONCATENATION", source, source, like=net.tensor("int8", (), 0.05, -3), axis=1)
    assert not mcucc.build(net.file()).notes
