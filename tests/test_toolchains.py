"""A small network gives TFLM's bits on every CPU that QEMU has."""

import pytest

from support import Net, check
from support.runner import MACHINES


def small_network():
    net = Net(seed=2)
    x = net.filtered("CONV_2D", net.input("int8", (1, 12, 10, 3)), (8, 3, 3, 3), stride_h=2, stride_w=2)
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 8), fused_activation_function="RELU")
    x = net.filtered("CONV_2D", x, (13, 1, 1, 8))
    window = {"filter_height": 2, "filter_width": 2, "stride_h": 2, "stride_w": 2, "padding": "VALID"}
    x = net.filtered("FULLY_CONNECTED", net.add("MAX_POOL_2D", x, like=x, **window), (5, 78), per_channel=False)
    net.outputs = [x, net.add("SOFTMAX", x, output=net.tensor("int8", x.shape, 1 / 256, -128), beta=1.0)]
    return net


@pytest.mark.parametrize("cpu", ["host", *MACHINES])
def test_every_cpu(cpu):
    check(small_network(), cpu=cpu)


def test_clang():
    check(small_network(), cpu="cortex-m4", compiler="clang")
