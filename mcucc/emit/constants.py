"""Names the arrays that go to flash, and stores equal ones once."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from mcucc.emit.literals import LINE_WIDTH, array_body
from mcucc.ir import Array
from mcucc.ir.step import Table

HEXADECIMAL_PER_LINE = {1: 16, 2: 8, 4: 8, 8: 4}
"""The elements in a line, by their size in bytes."""


@dataclass(frozen=True)
class Constant:
    name: str
    layout: list[str]
    """The lines of the comment above it."""
    type: str
    lines: list[str]
    contents: bytes

    @property
    def last_programmed_byte(self) -> int:
        """The position of the last byte that blank flash would not give, or -1."""
        return len(self.contents.rstrip(b"\x00\xff")) - 1


class Constants:
    def __init__(self) -> None:
        self._by_content: dict[tuple[bytes, bool], Constant] = {}
        self._names: set[str] = set()

    def name(self, array: Array, wanted: str) -> str:
        """Stores an array, and returns its name in C. A Table's name replaces what follows `layer_N` in `wanted`."""
        key = array.tobytes(), array.itemsize > 4  # only 64-bit elements are aligned to more than 4
        if key not in self._by_content:
            if isinstance(array, Table) and array.name:
                wanted = re.sub(r"(?<=\d)_.*|$", f"_{array.name}", wanted, count=1)
                body = _hexadecimal(array) if array.dtype.kind == "u" and array.size else array_body(array)
                layout = array.layout
            else:
                body = array_body(array)
                layout = f"Its shape is {list(array.shape)}." if array.ndim > 1 else ""
            self._by_content[key] = Constant(self._unused(wanted), textwrap.wrap(layout, LINE_WIDTH - 2), *body, key[0])
        return self._by_content[key].name

    def all(self) -> list[Constant]:
        return list(self._by_content.values())

    def _unused(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._names:
            number += 1
            name = f"{wanted}_{number}"
        self._names.add(name)
        return name


def _hexadecimal(array: Array) -> tuple[str, list[str]]:
    """Returns the element type and the lines of the initialiser, for an array of packed bits."""
    words = [f"0x{value:0{2 * array.itemsize}X}u," for value in array.ravel().tolist()]
    count = HEXADECIMAL_PER_LINE[array.itemsize]
    return f"{array.dtype}_t", [" ".join(words[start : start + count]) for start in range(0, len(words), count)]
