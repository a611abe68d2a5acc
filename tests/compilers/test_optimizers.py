"""Results do not depend on the compiler or on how hard it optimises. GCC 12 has a faulty vectoriser for Helium."""

import re
from itertools import product

import pytest

import mcucc
from support import Net, check
from support.programs import DIGITS, call
from support.random_graphs import random_cnn

INSTRUCTION_SETS = ["host", "cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m55"]
BUILDS = list(product(INSTRUCTION_SETS, ["gcc", "clang"], ["-O2", "-O3"]))
HELIUM_GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m55", "-mfloat-abi=hard"]
VECTOR_REGISTER = r"\bq[0-7]\b"


@pytest.mark.parametrize(("cpu", "compiler", "level"), BUILDS)
def test_random_networks_give_tflms_bits(cpu, compiler, level):
    seed = BUILDS.index((cpu, compiler, level))
    net = random_cnn(seed, blocks=4, networks=3, side=12, odd_windows=True)
    unsanitized = ["-fno-sanitize=all", "-UNET_HOOKS"] * (cpu == "host")  # Sanitizers hold the optimiser back.
    check(net, cpu=cpu, compiler=compiler, flags=[level, *unsanitized], optimize=["speed", "ram", "ram"][seed % 3])


def tall_windows():
    """Windows of four and eight rows over one output row, whose addresses GCC 12 works out wrongly with Helium."""
    net = Net()
    for rows in (4, 8):
        image = net.input("int8", (1, 2, 6, 4))
        net.filtered("CONV_2D", image, (4, rows, 4, 4), stride_h=2)
        net.filtered("DEPTHWISE_CONV_2D", image, (1, rows, 3, 4), stride_h=2)
        net.pooled("MAX_POOL_2D", image, (rows, 2), stride=2, padding="SAME")
    return net


@pytest.mark.parametrize("flags", ["-O2", "-Ofast -flto", "-O1 -ftree-vectorize"])
def test_tall_windows_on_helium(flags):
    check(tall_windows(), cpu="cortex-m55", flags=flags.split())


@pytest.mark.parametrize("cpu", ["cortex-m55", "host"])
def test_gcc_vectorises_none_of_our_loops(tmp_path, cpu):
    """Code that was generated for no particular CPU may be compiled for Helium too."""
    mcucc.build(tall_windows().file(), tmp_path, cpu=cpu, name="net", self_test=True)
    flags = ["-Ofast", "-ftree-loop-vectorize", "-ftree-slp-vectorize", "-fopt-info-vec-optimized"]
    assert call(tmp_path, *HELIUM_GCC, *flags, "-c", *tmp_path.glob("src/*.c")) == ""


def test_code_that_includes_the_header_is_compiled_as_without_it(tmp_path):
    mcucc.build(DIGITS, tmp_path, cpu="cortex-m55", name="net")
    (tmp_path / "main.c").write_text("void f(float *x) { for (int i = 0; i < 64; i++) x[i] = x[i] / 3 + 1; }\n")
    alone, with_header = (
        call(tmp_path, *HELIUM_GCC, "-Ofast", *header, "-S", "main.c", "-o", "-")
        for header in ([], ["-include", "src/net.h"])
    )
    assert re.search(VECTOR_REGISTER, alone) and "vdiv" not in alone
    assert re.findall(r"\n\t[a-z]\S*", with_header) == re.findall(r"\n\t[a-z]\S*", alone)
