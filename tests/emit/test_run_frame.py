"""The stack that NAME_run takes for itself does not grow with the model."""

import re

import pytest

import mcucc
from mcucc.plan.layout import RUN_STACK
from support import Net
from support.programs import call


def many_streamed_layers():
    net = Net()
    x = net.input("int8", (1, 64, 40, 4))
    for channels in range(8, 48, 4):
        x = net.filtered("CONV_2D", x, (channels, 3, 3, x.shape[3]), stride_h=2 if channels == 12 else 1)
        wide = net.filtered("CONV_2D", x, (3 * channels, 1, 1, channels))
        wide = net.filtered("DEPTHWISE_CONV_2D", wide, (1, 3, 3, 3 * channels))
        x = net.add("ADD", x, net.filtered("CONV_2D", wide, (channels, 1, 1, 3 * channels)))
    return net


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4"])
def test_it_stays_within_its_share_of_the_allowance(tmp_path, cpu):
    mcucc.build(many_streamed_layers().file(), tmp_path, cpu=cpu, optimize="ram", name="net")
    call(tmp_path, "arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", "-O2", "-fstack-usage", "-c", "src/net.c")
    (frame,) = re.findall(r"net_run\t(\d+)", (tmp_path / "net.su").read_text())
    assert int(frame) <= RUN_STACK
