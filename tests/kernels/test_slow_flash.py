"""The kernels and plans that spare slow flash, against TFLM in QEMU."""

import pytest

import mcucc
from support import Net, check


def large_layers():
    """Among them are filter counts that leave a short first slice, or a last block that overlaps."""
    net = Net(seed=1)
    for size, filters, kernel, depth in [
        (6, 8, 1, 8),
        (7, 30, 1, 40),
        (6, 129, 1, 128),
        (5, 75, 1, 301),
        (8, 6, 3, 3),
        (9, 62, 3, 32),
    ]:
        net.filtered("CONV_2D", net.input("int8", (1, size, size + 3, depth)), (filters, kernel, kernel, depth))
    return net


@pytest.mark.parametrize(
    ("cpu", "board", "endings"),
    [
        ("cortex-m4", "nucleo-f446re", {"d8_ram", "part_ram"}),
        ("cortex-m7", "teensy41", set()),
        ("cortex-m0plus", "pico", {"sliced"}),
    ],
)
def test_filters_are_copied_or_sliced(cpu, board, endings):
    kernels = check(large_layers(), cpu=cpu, tune=board).kernels
    for ending in endings:
        assert any(name.endswith(ending) for name in kernels), kernels


def test_memory_that_never_waits_and_the_least_ram_get_no_copies():
    for options in ({"cpu": "cortex-m4"}, {"tune": "nucleo-f446re", "optimize": "ram"}, {"cpu": "cortex-m0plus"}):
        steps = mcucc.build(large_layers().file(), **options).program.steps
        assert not any(step.kernel.name.endswith(("ram", "sliced")) for step in steps)


def test_a_chain_that_overflows_the_cache_is_streamed_only_if_ram_demands_it():
    net = Net(seed=2)
    tensor = net.input("int8", (1, 40, 5, 8))
    for depth, filters in [(8, 80), (80, 80), (80, 80), (80, 80), (80, 8)]:
        tensor = net.filtered("CONV_2D", tensor, (filters, 1, 1, depth))

    def longest_chain(**options):
        return max((len(chain.steps) for chain in mcucc.build(net.file(), **options).program.chains), default=0)

    assert longest_chain(cpu="cortex-m0plus") == longest_chain(tune="pico", max_ram="8k") == 5
    assert longest_chain(tune="pico") < 5
