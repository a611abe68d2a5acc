"""The DSP convolutions and fully connected layers against TFLM, in QEMU."""

import pytest

from support import ACTIVATIONS, Net, check

# The M7 has loops of its own, and behind the STM32's slow flash the filters are copied.
CHIPS = pytest.mark.parametrize(
    "chip", [{}, {"cpu": "cortex-m7"}, {"tune": "nucleo-f446re"}], ids=["m4", "m7", "stm32f4"]
)


def check_tuned(net, **how):
    result = check(net, **{"cpu": "cortex-m4"} | how)
    assert {name.split("_")[0] for name in result.kernels} <= {"dsp", "move", "copy"}
    return result


def random_convolution(net):
    pick = net.rng.choice
    kernel, dilation = pick([1, 2, 3, 3, 5], 2), pick([1, 1, 1, 2, 3], 2)
    size = (kernel - 1) * dilation + net.rng.integers(1, 9, 2)
    depth = pick([1, 2, 3, 4, 5, 8, 14])
    net.filtered(
        "CONV_2D",
        net.input("int8", (pick([1, 1, 1, 2]), *size, depth)),
        (pick([1, 3, 4, 6, 8, 13]), *kernel, depth),
        padding=str(pick(["SAME", "VALID"])),
        stride_h=int(pick([1, 1, 2, 3])),
        stride_w=int(pick([1, 1, 2, 3])),
        dilation_h_factor=int(dilation[0]),
        dilation_w_factor=int(dilation[1]),
        fused_activation_function=str(pick(ACTIVATIONS)),
    )


@pytest.mark.parametrize(
    "how", [{}, {"optimize": "ram"}, {"cpu": "cortex-m7"}, {"cpu": "cortex-m7", "optimize": "flash"}], ids=str
)
def test_convolutions_of_random_shapes(how):
    net = Net(seed=len(str(how)))
    for _ in range(24):
        random_convolution(net)
    check_tuned(net, **how)


@CHIPS
def test_pointwise_at_every_entry_of_the_unrolled_loop(chip):
    net = Net(seed=2)
    for depth in [1, 2, 3, 7, 8, 32, *range(33, 67, 2), 130]:
        source = net.input("int8", (1, *net.rng.integers(1, 6, 2) + (0, 1), depth))
        activation = str(net.rng.choice(ACTIVATIONS))
        net.filtered("CONV_2D", source, (net.rng.integers(4, 15), 1, 1, depth), fused_activation_function=activation)
    check_tuned(net, **chip)


@CHIPS
def test_fully_connected_at_every_entry_of_the_unrolled_loop(chip):
    net = Net(seed=3)
    for depth in [1, 2, 3, 5, 50, 103, *range(4, 60, 4)]:
        units = net.rng.choice([1, 2, 3, 4, 7, 10, 49])
        how = {"per_channel": depth % 3 == 0, "fused_activation_function": str(net.rng.choice(ACTIVATIONS))}
        net.filtered("FULLY_CONNECTED", net.input("int8", (1, depth)), (units, depth), **how)
    net.filtered("FULLY_CONNECTED", net.input("int8", (5, 12)), (6, 12), per_channel=False)
    net.filtered("CONV_2D", net.input("int8", (1, 5, 1, 8)), (8, 5, 1, 8), padding="VALID")
    check_tuned(net, **chip)
