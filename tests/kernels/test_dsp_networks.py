"""All DSP kernels together: in tight plans, under other compilers and flags, and on each core."""

import re
import subprocess

import pytest

import mcucc
from mcucc.ir.step import Chain
from mcucc.kernels.dsp import strips
from mcucc.plan import extra_scratch
from support import Net, check


@pytest.fixture(autouse=True)
def kernels_of_large_layers(monkeypatch):
    monkeypatch.setattr(strips, "WORTH_A_ROUTINE", 0)
    monkeypatch.setattr(extra_scratch, "ALLOWED_SLOWDOWN", 0)


def network():
    net = Net(seed=4)
    x = net.filtered("CONV_2D", net.input("int8", (1, 44, 16, 3)), (16, 3, 3, 3), fused_activation_function="RELU6")
    x = net.add("ADD", x, net.filtered("CONV_2D", x, (16, 3, 3, 16)))
    x = net.pooled("MAX_POOL_2D", net.filtered("CONV_2D", x, (30, 1, 1, 16)), (2, 2), 2, "SAME")
    x = net.add("MUL", x, net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 30), fused_activation_function="RELU"))
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 2, 30), dilation_w_factor=2, dilation_h_factor=2)
    x = net.pooled("AVERAGE_POOL_2D", net.filtered("CONV_2D", x, (9, 2, 3, 30), stride_w=2), (3, 2), 1, "SAME")
    net.outputs = [x, net.filtered("FULLY_CONNECTED", net.pooled("AVERAGE_POOL_2D", x), (7, 9))]
    return net


@pytest.mark.parametrize(
    ("cpu", "compiler", "flags"),
    [
        ("cortex-m4", "gcc", ""),
        ("cortex-m4", "clang", ""),
        ("cortex-m4", "gcc", "-O0"),
        ("cortex-m4", "clang", "-O0"),
        ("cortex-m7", "gcc", "-O3 -flto"),
        ("cortex-m33", "gcc", "-Os -fno-builtin -mfloat-abi=soft"),
    ],
)
def test_any_core_compiler_and_flags(cpu, compiler, flags):
    sources = {
        step.kernel.source for step in check(network(), cpu=cpu, compiler=compiler, flags=flags.split()).program.steps
    }
    names = "conv winograd pointwise dense depthwise depthwise_strips pairwise pool global_pool"
    assert set(names.split()) <= {source.rpartition("/")[2] for source in sources if source.startswith("dsp/")}


def test_the_least_ram():
    program = check(network(), cpu="cortex-m4", optimize="ram").program
    assert any(isinstance(each, Chain) and len(each.steps) > 5 for each in program.instructions)


@pytest.mark.parametrize("optimize", ["speed", "ram"])
def test_padding_as_wide_as_the_window(optimize):
    net = Net(seed=len(optimize))
    for op, shape in [
        ("CONV_2D", (6, 3, 3, 8)),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 8)),
        ("DEPTHWISE_CONV_2D", (1, 5, 5, 8)),
    ] * 4:
        source = net.input("int8", (1, *net.rng.integers(5, 10, 2), 8))
        padded = net.add("PAD", source, [[0, 0], *net.rng.integers(0, 6, (2, 2)).tolist(), [0, 0]], like=source)
        net.filtered(op, padded, shape, padding="VALID", stride_w=int(net.rng.integers(1, 3)))
    assert all(name.startswith(("dsp", "move")) for name in check(net, cpu="cortex-m4", optimize=optimize).kernels)


def test_pools_and_repeating_operands():
    net = Net(seed=5)
    for channels in (4, 6, 13):
        for op in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
            for size, stride, padding in [
                ((2, 2), 2, "VALID"),
                ((2, 2), 2, "SAME"),
                ((4, 3), 1, "SAME"),
                ((5, 7), 1, "VALID"),
            ]:
                net.pooled(op, net.input("int8", (1, 5, 7, channels)), size, stride, padding)
        for op in ("ADD", "MUL"):
            left, right = net.input("int8", (1, 3, 2, channels)), net.input("int8", (channels,))
            net.add(op, left, right, fused_activation_function="RELU_N1_TO_1")
    assert all(name.startswith(("dsp", "move")) for name in check(net, cpu="cortex-m4").kernels)


def test_inner_loops_fit_a_flash_accelerator(tmp_path):
    net = network()
    net.outputs = None
    for scale in (None, 1e-4):  # The second has scales above 1, and so the longest code for each output.
        like = net.tensor("int8", (), scale)
        for depth in (26, 28, 30, 32, 64):
            net.filtered("CONV_2D", net.input("int8", (1, 4, 4, depth)), (4, 1, 1, depth), like=like)
        for size, stride in [(3, 2), (5, 1), (5, 2), (7, 1), (7, 2)]:
            source = net.input("int8", (1, 9, 36, 64))
            net.filtered("DEPTHWISE_CONV_2D", source, (1, size, size, 64), like=like, stride_w=stride)
    peak = net.filtered("CONV_2D", net.input("int8", (1, 64, 64, 1)), (40, 1, 1, 1))  # leaves room for Winograd
    net.pooled("MAX_POOL_2D", peak)
    net.filtered("CONV_2D", net.input("int8", (1, 8, 8, 64)), (64, 3, 3, 64))
    mcucc.build(net.file(), tmp_path, cpu="cortex-m4")
    subprocess.run(
        ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4", "-c", *tmp_path.glob("src/*.S")], cwd=tmp_path, check=True
    )
    assert (tmp_path / "model_dsp_tile_product_64.o").exists()
    for compiled in tmp_path.glob("*.o"):
        listing = subprocess.check_output(["arm-none-eabi-objdump", "-d", compiled], text=True)
        branches = [(int(to, 16), int(at, 16)) for at, to in re.findall(r"(\w+):.*\tb\w\w\.[nw]\t(\w+)", listing)]
        loops = [(start, end) for start, end in branches if start < end]
        start, end = min(loops, key=lambda loop: loop[1])
        assert end + 4 - start <= 1024, compiled.name
