"""Finds and reads board files, built-in or the user's own. docs/reference/board-files.md describes them.

A board's values are those of its family's file, then of the files that it extends, then its own. Later ones win.
"""

from __future__ import annotations

import os
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from mcucc.targets.board import Board
from mcucc.targets.board_keys import KEYS, board_of
from mcucc.targets.board_values import Values
from mcucc.util.choices import suggestion
from mcucc.util.errors import UsageError

BOARDS_FOLDER = Path(str(resources.files("mcucc.boards")))
FAMILIES_FOLDER = BOARDS_FOLDER / "families"
FORMAT = 1
MAX_ANCESTORS = 16


def builtin_boards() -> list[str]:
    return _names_in(BOARDS_FOLDER)


def load_board(name_or_path: str | os.PathLike[str]) -> Board:
    """A built-in board by its name, in any letter case, or the board in a TOML file."""
    path = _locate(os.fspath(name_or_path), Path())
    own = _read_with_ancestors(path, MAX_ANCESTORS)
    return board_of(Values(path, _read_family(Values(path, own)) | own))


def _names_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def _locate(name: str, folder: Path) -> Path:
    if name.lower() in builtin_boards():
        return BOARDS_FOLDER / f"{name.lower()}.toml"
    if name.lower().endswith(".toml"):
        return folder / name
    raise UsageError(
        f"There is no board {name!r}.{_suggest_board(name.lower())} "
        "`mcucc boards` lists them, and the name of your own board file must end in .toml."
    )


def _suggest_board(name: str) -> str:
    """A similar name with other digits is another chip, whose firmware would not run, so it is never suggested."""

    def digits(text: str) -> list[str]:
        return sorted(filter(str.isdigit, text))

    boards = list(map(load_board, builtin_boards()))
    if related := [board for board in boards if board.family and name.startswith(board.family)]:
        return f" The {related[0].family} family has {', '.join(board.name for board in related)}."
    if name and (longer := [board.name for board in boards if name in board.name]):
        return f" Did you mean {' or '.join(longer)}?"
    return suggestion(name, [board.name for board in boards if digits(board.name) == digits(name)])


def _read_family(board: Values) -> dict[str, Any]:
    """A family is a built-in one, a TOML file like those, or just a C file."""
    name = board.text("family", "")
    if name.endswith(".c"):
        return {"chip.sources": [str(board.file("family"))]}
    if name.endswith(".toml"):
        return _read(board.file("family"))
    return _read(FAMILIES_FOLDER / f"{board.choice('family', _names_in(FAMILIES_FOLDER))}.toml") if name else {}


def _read_with_ancestors(path: Path, ancestors_left: int) -> dict[str, Any]:
    values = _read(path)
    if "extends" not in values:
        return values
    if not ancestors_left:
        raise UsageError(f"{path}: `extends` goes round in a circle.")
    try:
        parent = _locate(str(values["extends"]), path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: `extends`: {error}") from None
    return _read_with_ancestors(parent, ancestors_left - 1) | {"description": ""} | values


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
    return {key: _with_paths_from(path.parent, key, value) for key, value in values.items()}


def _with_paths_from(folder: Path, key: str, value: object) -> object:
    """A path is relative to the file that gives it, which may be an ancestor in another folder."""
    if isinstance(value, list):
        return [_with_paths_from(folder, key, item) for item in value]
    if not isinstance(value, str):
        return value
    is_path = (
        key in ("chip.sources", "firmware.sources", "firmware.linker_script")
        or (key == "family" and value.endswith((".c", ".toml")))
        or (key == "programming.openocd_scripts" and os.path.isfile(folder / value))  # others are OpenOCD's own
    )
    return (folder / value).absolute().as_posix() if is_path else value
