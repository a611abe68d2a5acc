"""Boards from TOML files: the built-in ones and the user's own. docs/boards.md describes the keys."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcucc.choices import suggestion
from mcucc.errors import UsageError
from mcucc.sizes import parse_size
from mcucc.toolchain.board import Board, Family, Pin, Qemu, Uart
from mcucc.toolchain.cores import CORES
from mcucc.toolchain.families import BOARDS_FOLDER, FAMILIES, NRF_PIN, STM32_PIN

FORMAT = 1
CONTROL_CHARACTERS = re.compile("[\0-\x1f]")
MOST_ANCESTORS = 16
ADDRESSES = range(0, 1 << 32, 4)
MEMORY_ORIGINS = range(0, 1 << 32, 64)

KEYS = {
    *("format", "extends", "description", "family", "cpu", "fpu", "clock_mhz"),
    *("flash.origin", "flash.size", "ram.origin", "ram.size"),
    *("uart.baud", "uart.device", "uart.address", "uart.tx", "uart.rx", "uart.pin_function"),
    *("qemu.machine", "qemu.serial", "qemu.timer_mhz", "qemu.options"),
    *("programming.pyocd_target", "programming.openocd_scripts", "programming.drive_labels"),
}


def builtin_boards() -> list[str]:
    return sorted(path.stem for path in BOARDS_FOLDER.glob("*.toml"))


def load_board(name_or_path: str | os.PathLike[str]) -> Board:
    """A built-in board by its name, in any letter case, or the board in a TOML file."""
    path = _locate(os.fspath(name_or_path), Path())
    return _Settings(path, _read_with_ancestors(path, MOST_ANCESTORS)).board()


def _locate(name: str, folder: Path) -> Path:
    if name.lower() in builtin_boards():
        return BOARDS_FOLDER / f"{name.lower()}.toml"
    if name.lower().endswith(".toml"):
        return folder / name
    raise UsageError(
        f"There is no board {name!r}.{suggestion(name, builtin_boards())} "
        "`mcucc boards` lists them, and the name of your own board file must end in .toml."
    )


def _read(path: Path) -> dict[str, Any]:
    """The file's values, under dotted keys."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the board file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None
    if document.get("format", FORMAT) != FORMAT:
        raise UsageError(f"{path}: `format` is {document['format']!r}, and this mcucc reads {FORMAT}. Upgrade mcucc.")
    values: dict[str, Any] = {}
    for key, value in document.items():
        values |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    for key in values:
        if key not in KEYS:
            raise UsageError(f"{path}: {key!r} is no key of a board file.{suggestion(key, KEYS)}")
    return values


def _read_with_ancestors(path: Path, ancestors_left: int) -> dict[str, Any]:
    values = _read(path)
    if isinstance(family := values.get("family"), str) and family.endswith(".c"):
        values["family"] = str(path.parent / family)
    if isinstance(scripts := values.get("programming.openocd_scripts"), list):
        values["programming.openocd_scripts"] = [_beside(path, script) for script in scripts]
    if "extends" not in values:
        return values
    if not ancestors_left:
        raise UsageError(f"{path}: `extends` goes round in a circle.")
    try:
        parent = _locate(str(values["extends"]), path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: `extends`: {error}") from None
    return _read_with_ancestors(parent, ancestors_left - 1) | {"description": ""} | values


def _beside(path: Path, script: object) -> object:
    """The user's own script lies beside the board file, and any other among OpenOCD's."""
    own = path.parent / str(script)
    return own.resolve().as_posix() if os.path.isfile(own) else script


class _Settings:
    """Checks each value as it is taken. A key is required unless it is asked for with a default."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self.path = path
        self.values = values

    def board(self) -> Board:
        family = self.family()
        cpu = self.choice("cpu", CORES)
        return Board(
            name=self.path.stem,
            description=self.text("description", ""),
            family=family,
            cpu=cpu,
            fpu=self.choice("fpu", CORES[cpu], next(iter(CORES[cpu]))),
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
