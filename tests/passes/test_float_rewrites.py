"""The rewrites of float graphs. Each case lists the operators that it must be left with, besides RESHAPE."""

import math

import numpy as np
import pytest

from mcucc.formats import load, write_tflite
from mcucc.ir import Model
from mcucc.passes import prepare, simplify_for_tflite
from mcucc.passes.resolve.resolver import resolve
from support import Net, check, litert, random_frames
from support.compare import assert_close
from support.graphs import prepared, working_ops

CASES = {}


def leaves(*ops):
    return lambda build: CASES.setdefault(build, list(ops)) and build


def values(net, *shape):
    return np.float32(net.rng.normal(size=shape))


def image(net):
    return net.input("float32", (1, 5, 4, 6))


def conv(net, x, **options):
    return net.filtered("CONV_2D", x, (3, 3, 3, x.shape[3]), **options)


def batch_norm(net, x, *shape, **options):
    return net.add("ADD", net.add("MUL", x, values(net, *shape)), values(net, *shape), **options)


@leaves("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")
def batch_norms(net):
    x = net.add("RELU", batch_norm(net, conv(net, image(net)), 3))
    x = batch_norm(net, net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 6)), 6, fused_activation_function="RELU6")
    x = net.add("TRANSPOSE_CONV", [1, 10, 8, 2], values(net, 2, 3, 3, 6), x, like=x, stride_h=2, stride_w=2)
    batch_norm(net, x, 2)


@leaves("CONV_2D", "TRANSPOSE")
def batch_norm_with_channels_first(net):
    batch_norm(net, net.add("TRANSPOSE", conv(net, image(net)), [0, 3, 1, 2]), 3, 1, 1)


@leaves("FULLY_CONNECTED")
def bias_and_every_other_form(net):
    x = net.add("RESHAPE", net.filtered("FULLY_CONNECTED", image(net), (4, 6), bias=False), [2, 10, 4])
    x = net.add("SUB", net.add("ADD", values(net, 4), x), values(net, 4))
    net.add("DIV", net.add("SUB", 1.0, x), 3.0)


@leaves("CONV_2D", "MUL", "CONV_2D", "ADD", "CONV_2D", "DIV")
def what_is_no_scale_or_offset_of_a_channel(net):
    net.add("MUL", conv(net, image(net), fused_activation_function="RELU"), values(net, 3))
    net.add("ADD", conv(net, image(net)), values(net, 4, 1))
    net.add("DIV", 1.0, net.add("ADD", conv(net, image(net)), 20.0))


@leaves("FULLY_CONNECTED", "MUL", "FULLY_CONNECTED")
def shared_weights(net):
    weights = net.constant(values(net, 4, 6))
    net.add("MUL", net.add("FULLY_CONNECTED", image(net), weights, None), 2.0)
    net.add("ADD", net.add("FULLY_CONNECTED", image(net), weights, None), 2.0)


def hard_swish(net, x, divisor=6.0):
    return net.add("DIV", net.add("MUL", x, net.add("RELU6", net.add("ADD", x, 3.0))), divisor)


@leaves("HARD_SWISH", "HARD_SWISH", "SILU", "SILU", "GELU")
def activations(net):
    x = image(net)
    hard_swish(net, x)
    net.add("MUL", x, net.add("RELU_0_TO_1", net.add("ADD", net.add("MUL", x, 1 / 6), 0.5)))
    net.add("MUL", net.add("LOGISTIC", x), x)
    net.add("DIV", x, net.add("ADD", net.add("EXP", net.add("NEG", x)), 1.0))
    inner = net.add("MUL", net.add("ADD", x, net.add("MUL", net.add("POW", x, 3.0), 0.044715)), math.sqrt(2 / math.pi))
    net.add("MUL", net.add("MUL", x, 0.5), net.add("ADD", net.add("TANH", inner), 1.0))


@leaves("ADD", "MUL", "DIV", "MUL", "LOGISTIC", "MUL", "LOGISTIC", "MINIMUM", "MUL")
def what_only_resembles_an_activation(net):
    x = image(net)
    hard_swish(net, x, 6.001)
    net.add("MUL", x, net.add("LOGISTIC", net.add("MUL", x, 1.702)))
    net.add("MUL", net.add("LOGISTIC", x), net.add("MINIMUM", x, 1e6))


@leaves("ADD", "MUL", "DIV", "QUANTIZE")
def bits_that_an_integer_result_depends_on(net):
    net.add("QUANTIZE", hard_swish(net, image(net)), like=net.tensor("int8"))


def normalized(net, x, axis=-1, power=0.5):
    centred = net.add("SUB", x, net.add("MEAN", x, [axis], keep_dims=True))
    variance = net.add("MEAN", net.add("POW", centred, 2.0), [axis], keep_dims=True)
    return net.add("DIV", centred, net.add("POW", net.add("ADD", variance, 1e-5), power))


@leaves("LAYER_NORM", "ADD")
def layer_norm_as_pytorch_spells_it(net):
    x = net.input("float32", (1, 5, 16))
    net.add("ADD", x, batch_norm(net, normalized(net, x), 16))


@leaves("LAYER_NORM")
def layer_norm_as_keras_spells_it(net):
    x = net.input("float32", (3, 7))
    mean = net.add("MEAN", x, [1], keep_dims=True)
    variance = net.add("MEAN", net.add("SQUARED_DIFFERENCE", x, mean), [1], keep_dims=True)
    gains = net.add("MUL", net.add("RSQRT", net.add("ADD", variance, 1e-3)), values(net, 7))
    net.add("ADD", net.add("MUL", x, gains), net.add("SUB", values(net, 7), net.add("MUL", mean, gains)))


@leaves(*["MEAN", "SUB", "POW", "MEAN", "ADD", "POW", "DIV"] * 2)
def what_only_resembles_a_layer_norm(net):
    normalized(net, image(net), axis=1)
    normalized(net, image(net), power=0.4)


def built(*cases):
    net = Net(seed=2)
    for case in cases:
        case(net)
    return net


@pytest.mark.parametrize("case", CASES)
def test_operators_that_are_left(case):
    assert working_ops(prepared(built(case))) == CASES[case]


@pytest.mark.parametrize("cpu", ["host", "cortex-m4"])
def test_results_equal_litert(cpu):
    check(built(*CASES), litert, cpu=cpu)


def test_the_rewrites_for_tflite_give_a_file_that_litert_runs_with_the_same_results():
    net = built(*CASES)
    graph, frames = load(net.file()).graphs[0], random_frames(net.inputs)
    resolve(graph, {})
    simplify_for_tflite(graph)
    assert {"GELU", "HARD_SWISH"} <= set(working_ops(graph))
    for got, wanted in zip(litert(write_tflite(Model([graph])), frames), litert(net.file(), frames), strict=True):
        assert_close(got, wanted)


def test_gelu_that_is_spelt_with_erf():
    """TFLite has no ERF, so a TANH stands in for it until the file is read."""
    net = Net()
    x = image(net)
    net.add("MUL", net.add("MUL", x, net.add("ADD", net.add("TANH", net.add("DIV", x, math.sqrt(2))), 1.0)), 0.5)
    graph = load(net.file()).graphs[0]
    graph.nodes[1].op = "ERF"
    prepare(graph, input_shapes={})
    assert [(node.op, node.options.is_approximate) for node in graph.nodes] == [("GELU", False)]
