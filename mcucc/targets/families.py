"""The chip families that have start-up code in boards/families/."""

from __future__ import annotations

from importlib import resources
from pathlib import Path

from mcucc.targets.board import Family

BOARDS_FOLDER = Path(str(resources.files("mcucc.boards")))
SOURCES = BOARDS_FOLDER / "families"

STM32_PIN = r"P([A-K])(1[0-5]|[0-9])"
NRF_PIN = r"P([01])\.(3[01]|[0-2]?[0-9])"


def _stm32(name: str, clocks_mhz: range, *more_uarts: str) -> Family:
    uarts = ("USART1", "USART2", "USART3", *more_uarts)
    needs = ("device", "tx", "rx", "pin_function")
    return Family(SOURCES / f"{name}.c", clocks_mhz, uarts, STM32_PIN, needs, has_stm32_bootloader=True)


FAMILIES = {
    "stm32f4": _stm32("stm32f4", range(48, 181), "USART6"),
    "stm32f7": _stm32("stm32f7", range(48, 217), "USART6"),
    "stm32g0": _stm32("stm32g0", range(48, 65, 2)),
    "stm32h7": _stm32("stm32h7", range(96, 481, 2), "USART6"),
    "stm32l4plus": _stm32("stm32l4plus", range(32, 121, 2), "LPUART1"),
    "nrf51": Family(SOURCES / "nrf51.c", range(16, 17), pin_pattern=NRF_PIN, needs=("tx", "rx"), has_counter=True),
    "nrf52": Family(SOURCES / "nrf52.c", range(64, 65), pin_pattern=NRF_PIN, needs=("tx", "rx")),
    "cmsdk": Family(SOURCES / "cmsdk.c", needs=("address",)),
}
