"""`--optimize flash` keeps the tuned kernels, in forms that take less code."""

import pytest

import mcucc
from support import Net, check
from support.programs import call

pytestmark = pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])


def network():
    """Its filters enter the compact loops at each of their steps."""
    net = Net(seed=8)
    for depth in [1, 2, 3, 5, 8, 9, 12, 17, 130, 170]:
        net.filtered("CONV_2D", net.input("int8", (1, 3, 3, depth)), (net.rng.integers(3, 10), 1, 1, depth))
    for size, channels in [((1, 1), 8), ((3, 1), 9), ((2, 2), 5), ((3, 3), 32)]:
        net.filtered("DEPTHWISE_CONV_2D", net.input("int8", (1, 9, 12, channels)), (1, *size, channels))
    net.filtered("CONV_2D", net.input("int8", (1, 5, 7, 3)), (6, 3, 3, 3))
    for depth in [4, 7, 12, 64]:
        net.filtered("FULLY_CONNECTED", net.input("int8", (1, depth)), (16, depth))
    return net


def test_compact_kernels_are_tuned_and_exact(cpu):
    steps = check(network(), cpu=cpu, optimize="flash").program.steps
    portable = [step for step in steps if step.macs and step.kernel.source.startswith("portable")]
    assert len(portable) == (4 if cpu == "cortex-m0plus" else 0)  # Thumb leaves single vectors to it


def test_compact_kernels_take_less_code(cpu, tmp_path):
    def code_bytes(optimize):
        folder = tmp_path / optimize
        mcucc.build(network().file(), folder, cpu=cpu, name="net", single_file=True, optimize=optimize)
        call(folder, "arm-none-eabi-gcc", "-mthumb", f"-mcpu={cpu}", "-mfloat-abi=softfp", "-c", "src/net_kernels.S")
        return int(call(folder, "arm-none-eabi-size", "net_kernels.o").split()[6])

    assert 0 < code_bytes("flash") < 0.75 * code_bytes("speed")
