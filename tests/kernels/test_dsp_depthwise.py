"""The DSP depthwise convolutions against TFLM, in QEMU."""

import pytest

from mcucc.kernels.dsp import strips
from support import Net, check


def random_depthwise(net, kernels, multipliers=(1,), dilations=(1,)):
    pick = net.rng.choice
    kernel, dilation = pick(kernels), pick(dilations, 2)
    size = (kernel - 1) * dilation // 2 + net.rng.integers(1, [6, 20])
    fits = all(size > (kernel - 1) * dilation)
    channels = pick([4, 5, 6, 8, 11])
    net.filtered(
        "DEPTHWISE_CONV_2D",
        net.input("int8", (pick([1, 1, 1, 2]), *size, channels)),
        (1, *kernel, channels * pick(multipliers)),
        padding=str(pick(["SAME", "SAME", "VALID"])) if fits else "SAME",
        stride_h=int(pick([1, 2])),
        stride_w=int(pick([1, 1, 2, 3])),
        dilation_h_factor=int(dilation[0]),
        dilation_w_factor=int(dilation[1]),
        fused_activation_function=str(pick(["NONE", "RELU", "RELU6"])),
    )


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_strips_of_random_shapes(compiler, monkeypatch):
    monkeypatch.setattr(strips, "WORTH_A_ROUTINE", -(10**9))
    net = Net(seed=len(compiler))
    for _ in range(30):
        random_depthwise(
            net, [(3, 3), (3, 3), (5, 5), (7, 7), (1, 9), (2, 4), (4, 2), (3, 1)], multipliers=(1, 1, 2, 3)
        )
    names = check(net, cpu="cortex-m4", compiler=compiler).kernels
    assert sum("strips" in name for name in names) >= 24


def test_general_kernel_on_random_shapes():
    net = Net(seed=1)
    for _ in range(24):
        random_depthwise(net, [(3, 3), (1, 1), (2, 2), (5, 1), (10, 1), (1, 4)], dilations=(1, 1, 2))
    assert {"dsp_depthwise", "dsp_depthwise_odd"} <= set(check(net, cpu="cortex-m4").kernels)


def test_one_channel_is_a_convolution():
    net = Net(seed=2)
    net.filtered("DEPTHWISE_CONV_2D", net.input("int8", (1, 19, 16, 1)), (1, 10, 8, 8), stride_h=2, stride_w=2)
    assert check(net, cpu="cortex-m4").kernels == ["dsp_conv_10x1"]
