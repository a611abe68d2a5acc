"""The values of a board file to a Board. A mistake names its key."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcucc.targets.board import Board, Family, Pin, Qemu, Uart
from mcucc.targets.cpu import CPUS
from mcucc.targets.families import FAMILIES, NRF_PIN, STM32_PIN
from mcucc.util.errors import UsageError
from mcucc.util.sizes import parse_size

CONTROL_CHARACTERS = re.compile("[\0-\x1f]")
ADDRESSES = range(0, 1 << 32, 4)
MEMORY_ORIGINS = range(0, 1 << 32, 64)


class Settings:
    """Checks each value as it is taken. A key is required unless it is asked for with a default."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self.path = path
        self.values = values

    def board(self) -> Board:
        family = self.family()
        cpu = self.choice("cpu", [name for name, cpu in CPUS.items() if cpu.fpus])
        return Board(
            name=self.path.stem,
            description=self.text("description", ""),
            family=family,
            cpu=cpu,
            fpu=self.choice("fpu", CPUS[cpu].fpus, next(iter(CPUS[cpu].fpus))),
            clock_mhz=self.number("clock_mhz", family.clocks_mhz),
            flash_origin=self.number("flash.origin", MEMORY_ORIGINS),
            flash_bytes=self.size("flash.size"),
            ram_origin=self.number("ram.origin", MEMORY_ORIGINS),
            ram_bytes=self.size("ram.size"),
            uart=self.uart(family),
            qemu=self.qemu() if self.text("qemu.machine", "") else None,
            pyocd_target=self.text("programming.pyocd_target", "") or None,
            openocd_scripts=self.texts("programming.openocd_scripts"),
            drive_labels=self.texts("programming.drive_labels"),
        )

    def family(self) -> Family:
        name = self.text("family")
        if not name.endswith(".c"):
            return FAMILIES[self.choice("family", FAMILIES)]
        if not Path(name).is_file():
            raise self.mistake("family", "a C file that exists")
        return Family(Path(name))

    def uart(self, family: Family) -> Uart:
        def is_used(key: str) -> bool:
            return key in family.needs or f"uart.{key}" in self.values

        return Uart(
            baud=self.number("uart.baud", range(9600, 1_000_001), 115_200),
            device=self.choice("uart.device", family.uarts) if family.uarts else None,
            address=self.number("uart.address", ADDRESSES) if is_used("address") else None,
            tx=self.pin("uart.tx", family) if is_used("tx") else None,
            rx=self.pin("uart.rx", family) if is_used("rx") else None,
            pin_function=self.number("uart.pin_function", range(16)) if is_used("pin_function") else None,
        )

    def qemu(self) -> Qemu:
        return Qemu(
            machine=self.text("qemu.machine"),
            serial=self.number("qemu.serial", range(8), 0),
            timer_mhz=self.number("qemu.timer_mhz", range(1, 2000), self.values["clock_mhz"]),
            options=self.texts("qemu.options"),
        )

    def mistake(self, key: str, wanted: str) -> UsageError:
        found = f"is {self.values[key]!r}" if key in self.values else "is missing"
        return UsageError(f"{self.path}: `{key}` {found}. It must be {wanted}.")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str) or CONTROL_CHARACTERS.search(value):
            raise self.mistake(key, "one line of text in quotes")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) and item.isprintable() for item in value):
            raise self.mistake(key, "a list of texts in quotes")
        return tuple(value)

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        for choice in choices:
            if choice.lower() == str(self.values.get(key, default)).lower():
                return choice
        raise self.mistake(key, f"one of {', '.join(choices)}")

    def number(self, key: str, allowed: range, default: int | None = None) -> int:
        value = self.values.get(key, default)
        if type(value) is int and value in allowed:
            return value
        kind = "a whole number" if allowed.step == 1 else f"a multiple of {allowed.step}"
        raise self.mistake(key, f"{kind} from {allowed[0]} to {allowed[-1]}" if allowed[1:] else str(allowed[0]))

    def size(self, key: str) -> int:
        with suppress(UsageError):
            if 0 < (size := parse_size(key, str(self.values.get(key)))) < 1 << 32:
                return size
        raise self.mistake(key, 'a size, such as 65536 or "64K"')

    def pin(self, key: str, family: Family) -> Pin:
        for pattern in [family.pin_pattern] if family.pin_pattern else [STM32_PIN, NRF_PIN]:
            if match := re.fullmatch(pattern, str(self.values.get(key)).upper()):
                port, number = match.groups()
                return Pin(int(port) if port.isdigit() else ord(port) - ord("A"), int(number))
        raise self.mistake(key, 'a pin, such as "P0.06"' if family.pin_pattern == NRF_PIN else 'a pin, such as "PA2"')
