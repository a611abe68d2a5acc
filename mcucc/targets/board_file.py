"""Boards from TOML files: the built-in ones and the user's own. docs/guides/boards.md describes the keys."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Any

from mcucc.targets.board import Board
from mcucc.targets.board_settings import Settings
from mcucc.targets.families import BOARDS_FOLDER
from mcucc.util.choices import suggestion
from mcucc.util.errors import UsageError

FORMAT = 1
MOST_ANCESTORS = 16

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
    return Settings(path, _read_with_ancestors(path, MOST_ANCESTORS)).board()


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
