"""A small network gives TFLM's bits on every CPU that QEMU has."""

import re

import pytest

import mcucc
from support import Net, check
from support.programs import WARNINGS, call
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


def test_cortex_m23_runs_the_thumb_kernels(command, tmp_path):
    """QEMU has no M23. Its M33 runs the M23's code, and the assembler refuses any instruction that the M23 lacks."""
    (model := tmp_path / "model.tflite").write_bytes(small_network().file())
    (board := tmp_path / "m23.toml").write_text('extends = "mps2-an505"\ncpu = "cortex-m23"\nfpu = "none"\n')
    done = command("verify", model, "--board", board, "--qemu", "--frames", 1, "--json")
    assert done.status == 0 and "-mcpu=cortex-m23" in done.out, done.err
    assert any(step.kernel.source.startswith("thumb/") for step in mcucc.build(model, cpu="cortex-m23").program.steps)


@pytest.mark.parametrize(
    ("cpu", "compiler", "advice"),
    [
        ("cortex-m33", "arm-none-eabi-gcc -mcpu=cortex-m33+nodsp", "again with --cpu cortex-m3."),
        ("cortex-m55", "arm-none-eabi-gcc -mcpu=cortex-m55+nomve -mfloat-abi=hard", "again with --cpu cortex-m33."),
        ("cortex-m3", "arm-none-eabi-gcc -mcpu=cortex-m23", "again with --cpu cortex-m0plus."),
        ("rv32imc", "arm-none-eabi-gcc -mcpu=cortex-m4", "with -march=rv32imc"),
    ],
)
def test_a_chip_that_lacks_an_extension_is_told_its_cpu(tmp_path, cpu, compiler, advice):
    mcucc.build(small_network().file(), tmp_path, cpu=cpu)
    said = call(tmp_path, *compiler.split(), "-E", "src/model.c", "-o", "out", status=1)
    assert advice in re.sub(r"\\\n", "", said)


@pytest.mark.parametrize(
    ("cpu", "compiler"),
    [("rv32imc", "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -ffreestanding"), ("generic", "gcc")],
)
def test_other_architectures_compile(tmp_path, cpu, compiler):
    mcucc.build(small_network().file(), tmp_path, cpu=cpu)
    call(tmp_path, *compiler.split(), *WARNINGS, "-c", "src/model.c")
