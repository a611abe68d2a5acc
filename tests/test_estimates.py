"""What `inspect` says of time and flash, against the meter and against what `build` does."""

import pytest

import mcucc
from benchmarks.measure import measure
from mcucc.util.errors import BudgetError
from support import Net
from support.programs import DIGITS


@pytest.mark.parametrize(
    ("chip", "options"),
    [("stm32f4", {"tune": "nucleo-f446re"}), ("rp2040", {"tune": "pico"}), ("cortex-m7", {"cpu": "cortex-m7"})],
)
def test_time_and_code_are_close_to_the_meters(chip, options):
    report, cost = mcucc.inspect(DIGITS, **options), measure(DIGITS, chip, "speed")
    assert report.estimated_cycles == pytest.approx(cost.speed, rel=0.15)
    assert cost.flash <= report.weight_bytes + report.estimated_code_bytes


def test_only_a_general_kernel_that_takes_much_of_the_time_is_marked():
    net = Net()
    for size in 40, 5:
        net.pooled("MAX_POOL_2D", net.input("int8", (1, size, size, 3)), (5, 5))
    net.filtered("CONV_2D", net.input("int8", (1, 12, 12, 8)), (8, 3, 3, 8))
    layers = mcucc.inspect(net.file(), cpu="cortex-m0plus").layers
    marked = [(layer.operators, layer.missed) for layer in layers if layer.missed]
    assert marked == [(("MAX_POOL_2D #0",), "no tuned kernel pools 3 channels of int8 in windows of 25")]


def test_a_tuned_float_kernel_is_not_marked():
    net = Net()
    net.filtered("CONV_2D", net.input("float32", (1, 12, 12, 8)), (8, 3, 3, 8))
    net.filtered("FULLY_CONNECTED", net.input("float32", (1, 900)), (64, 900))
    assert not any(layer.missed for layer in mcucc.inspect(net.file(), cpu="cortex-m4").layers)
    assert all("floating-point unit" in layer.missed for layer in mcucc.inspect(net.file(), cpu="cortex-m3").layers)


def test_a_makers_kit_does_not_count_towards_max_flash():
    needed = mcucc.inspect(DIGITS, board="nano33ble").weight_bytes
    assert not mcucc.inspect(DIGITS, board="nano33ble", max_flash=needed).reasons
    mcucc.build(DIGITS, board="nano33ble", max_flash=needed)
    with pytest.raises(BudgetError) as refusal:
        mcucc.build(DIGITS, board="nano33ble", max_flash=needed - 1)
    assert mcucc.inspect(DIGITS, board="nano33ble", max_flash=needed - 1).reasons == (str(refusal.value),)
