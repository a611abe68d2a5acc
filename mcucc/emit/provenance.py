"""What a build says about itself: mcucc's version, the options and the licence. None of it is a path or a date."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from importlib import metadata

from mcucc.emit.options import CodeOptions

LICENCE_FILE = "LICENSE-mcucc.txt"
"""Not plain LICENSE, which the user's own folder may have."""

_ALWAYS_STATED = ("cpu", "name", "optimize")


def version() -> str:
    return metadata.version("mcucc")


def licence_text() -> str:
    # An editable install leaves a second record in the clone, which has no licence and may be found first.
    text = next(filter(None, (each.read_text("licenses/LICENSE") for each in metadata.distributions(name="mcucc"))), "")
    assert text, "mcucc was installed without its licence"
    return text


def command_line(options: CodeOptions) -> str:
    """The options that were given, as `mcucc build` takes them. The word FILE stands for any file."""
    words: list[str] = []
    for field in dataclasses.fields(options):
        value = getattr(options, field.name)
        is_implied = field.name == "cpu" and getattr(options, "board", None)
        if not is_implied and (field.name in _ALWAYS_STATED or value is not field.default and value != field.default):
            words += _words(field.name, value)
    return shlex.join(words)


def _words(key: str, value: object) -> Iterator[str]:
    flag = f"--{key.replace('_', '-')}"
    is_board_file = key in ("board", "tune") and re.search(r"[./\\]", str(value))
    match value:
        case _ if key == "labels" or is_board_file or isinstance(value, os.PathLike):
            yield from (flag, "FILE")
        case int() if key == "module":
            yield from (flag, hex(value))
        case bool():
            yield flag if value else f"--no-{flag[2:]}"
        case Mapping():
            for name, item in sorted(value.items()):
                yield flag.removesuffix("s")
                yield f"{name}={item if isinstance(item, str) else ','.join(map(str, item))}"
        case list() | tuple():
            yield from (flag.removesuffix("s"), "FILE") * len(value)
        case _:
            yield from (flag, str(value))
