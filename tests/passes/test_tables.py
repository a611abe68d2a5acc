"""Elementwise operators between 8-bit tensors become one table."""

import numpy as np

from support import Net, check


def scalar(net, value):
    return net.constant(np.int8(value), 0.02, 5)


def sigmoid(net, x):
    return net.add("LOGISTIC", x, like=net.tensor("int8", (), 2**-8, -128))


def layers(net, **how):
    frames = [np.resize(np.arange(256, dtype=np.uint8).view(x.dtype.numpy), (1, *x.shape)) for x in net.inputs]
    return [sorted(origin.op for origin in step.origins) for step in check(net, frames=frames, **how).program.steps]


def test_chains_and_diamonds_become_one_layer():
    net = Net()
    x, pixels, y = (net.input(dtype, (1, 4, 64)) for dtype in ("int8", "uint8", "int8"))
    net.add("MUL", x, sigmoid(net, x))
    centred = net.add("SUB", scalar(net, 40), net.add("QUANTIZE", pixels, like=net.tensor("int8")))
    net.add("HARD_SWISH", net.add("MUL", centred, scalar(net, -70)))
    real = net.add("DEQUANTIZE", y, like=net.tensor("float32"))
    net.add("QUANTIZE", net.add("ADD", net.add("SIN", real), real), like=y)
    assert sorted(layers(net)) == [
        ["ADD", "DEQUANTIZE", "QUANTIZE", "SIN"],
        ["HARD_SWISH", "MUL", "QUANTIZE", "SUB"],
        ["LOGISTIC", "MUL"],
    ]
    assert len(layers(net, rewrite=False)) == 10


def test_a_long_chain_is_one_layer_too():
    net = Net()
    x = net.input("int8", (256,))
    for index in range(24):
        x = net.add("ADD", x, scalar(net, 5 + index % 3 - 1), like=x)
    assert layers(net) == [["ADD"] * 24]


def test_what_others_need_is_kept():
    net = Net()
    x, other = net.input("int8", (256,)), net.input("int8", (256,))
    gate = sigmoid(net, net.add("ABS", x))
    net.outputs = [gate, net.add("ELU", gate), net.add("MUL", net.add("ELU", x), other)]
    assert sorted(layers(net)) == [["ABS", "LOGISTIC"], ["ELU"], ["ELU"], ["MUL"]]
