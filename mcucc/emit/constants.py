"""Names the arrays that go to flash, and stores equal ones once."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.emit.literals import array_body
from mcucc.ir import Array


@dataclass(frozen=True)
class Constant:
    name: str
    type: str
    lines: list[str]


class Constants:
    def __init__(self) -> None:
        self._by_content: dict[tuple[bytes, bool], Constant] = {}
        self._names: set[str] = set()

    def name(self, array: Array, wanted: str) -> str:
        key = array.tobytes(), array.itemsize > 4  # only 64-bit elements are aligned to more than 4
        if key not in self._by_content:
            name, twins = wanted, 1
            while name in self._names:
                twins += 1
                name = f"{wanted}_{twins}"
            self._names.add(name)
            self._by_content[key] = Constant(name, *array_body(array))
        return self._by_content[key].name

    def all(self) -> list[Constant]:
        return list(self._by_content.values())
