"""NAME_STACK_SIZE holds at every optimisation level. The stack is measured in QEMU, by painting it."""

import re

import numpy as np
import pytest

import mcucc
from mcucc.emit.stack import SELF_TEST_FRAME
from mcucc.plan.layout import RUN_STACK
from support import Net, random_frames, run
from support.graphs import less, loop
from support.models import stateful
from support.programs import call


def many_streamed_layers():
    net = Net()
    x = net.input("int8", (1, 32, 12, 4))
    for channels in range(8, 48, 4):
        x = net.filtered("CONV_2D", x, (channels, 3, 3, x.shape[3]), stride_h=2 if channels == 12 else 1)
        wide = net.filtered("CONV_2D", x, (3 * channels, 1, 1, channels))
        wide = net.filtered("DEPTHWISE_CONV_2D", wide, (1, 3, 3, 3 * channels))
        x = net.add("ADD", x, net.filtered("CONV_2D", wide, (channels, 1, 1, 3 * channels)))
    return net


def float_layers():
    net = Net()
    x = net.filtered("CONV_2D", net.input("float32", (1, 6, 6, 3)), (8, 3, 3, 3))
    net.add("SOFTMAX", net.filtered("FULLY_CONNECTED", net.pooled("MAX_POOL_2D", x), (16, 8)), beta=1.0)
    return net


def many_small_layers():
    """Its kernels need little, so the run's own frame counts. Batches and loops each bring a counter."""
    net = Net()
    x = net.input("int8", (2, 6, 6, 4))
    for _ in range(40):
        x = net.pooled("MAX_POOL_2D", x, (2, 2), padding="SAME")
    count = net.add("ADD", net.input("int32", (1,)), 0)
    loop(net, [count], lambda inner, i: less(inner, i, 3), lambda inner, i: [inner.add("ADD", i, 1)])
    return net


def stated_stack(folder, net, compiler, level, cpu, **options):
    mcucc.build(net.file(), folder, cpu=cpu, name="net", **options)
    macros = call(folder, compiler, level, "-dM", "-E", "src/net.h")
    return int(re.search(r"NET_STACK_SIZE (\d+)", macros)[1])


# Each model meets the CPUs and levels at which its kernels' frames are largest.
CASES = [
    (many_streamed_layers, "cortex-m4", "gcc", "-O0"),
    (many_streamed_layers, "cortex-m4", "gcc", "-O1"),
    (many_streamed_layers, "cortex-m55", "gcc", "-O3"),
    (many_streamed_layers, "cortex-m0", "gcc", "-Os"),
    (many_streamed_layers, "cortex-m0", "clang", "-O0"),
    (many_streamed_layers, "cortex-m0", "clang", "-O3"),
    (many_streamed_layers, "rv32imc", "gcc", "-O0"),
    (many_streamed_layers, "rv32imc", "gcc", "-O1"),
    (float_layers, "cortex-m0", "gcc", "-O0"),
    (float_layers, "cortex-m0", "gcc", "-Og"),
    (float_layers, "cortex-m4", "gcc", "-Ofast"),
    (float_layers, "cortex-m55", "clang", "-O2"),
    (many_small_layers, "cortex-m4", "gcc", "-O0"),
    (many_small_layers, "cortex-m0", "clang", "-O0"),
    (many_small_layers, "cortex-m0", "clang", "-Os"),
]


@pytest.mark.parametrize(("model", "cpu", "compiler", "level"), CASES)
def test_a_run_stays_within_the_stated_stack(tmp_path, model, cpu, compiler, level):
    net, options = model(), {"optimize": "ram", "stepwise": compiler == "clang"}
    frames = [np.zeros_like(each) if each.dtype == np.int32 else each for each in random_frames(net.inputs, 1)]
    measured = run(net, frames, cpu=cpu, compiler=compiler, flags=[level], **options).stack
    assert 0 < measured <= stated_stack(tmp_path, net, compiler, level, cpu, **options)


def frame(folder, cpu, level, source, function):
    call(folder, "arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", level, "-fstack-usage", "-c", f"src/{source}.c")
    return int(re.search(rf"{function}\t(\d+)", (folder / f"{source}.su").read_text())[1])


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4"])
def test_the_run_s_own_frame_does_not_grow_with_the_model(tmp_path, cpu):
    mcucc.build(many_streamed_layers().file(), tmp_path, cpu=cpu, optimize="ram", name="net")
    assert frame(tmp_path, cpu, "-O2", "net", "net_run") <= RUN_STACK


@pytest.mark.parametrize("level", ["-Og", "-O3"])
def test_the_self_test_s_frame_is_counted(tmp_path, level):
    plain = mcucc.build(stateful().file(), cpu="cortex-m0plus")
    tested = mcucc.build(stateful().file(), tmp_path, cpu="cortex-m0plus", name="net", self_test=True)
    assert tested.ram_bytes == plain.ram_bytes + SELF_TEST_FRAME
    assert frame(tmp_path, "cortex-m0plus", level, "net_self_test", "net_self_test") <= SELF_TEST_FRAME
