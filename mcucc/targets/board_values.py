"""The values of a board file, each checked as it is taken. A mistake names its key."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcucc.util.errors import UsageError
from mcucc.util.sizes import parse_size

CONTROL_CHARACTERS = re.compile("[\0-\x1f]")


class Values:
    """A key is required unless it is asked for with a default. A list is empty by default."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self.path = path
        self._values = values

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def raw(self, key: str) -> object:
        return self._values.get(key)

    def mistake(self, key: str, wanted: str) -> UsageError:
        found = f"is {self.raw(key)!r}" if key in self else "is missing"
        return UsageError(f"{self.path}: `{key}` {found}. It must be {wanted}.")

    def text(self, key: str, default: str | None = None) -> str:
        value = self._values.get(key, default)
        if not isinstance(value, str) or CONTROL_CHARACTERS.search(value):
            raise self.mistake(key, "one line of text in quotes")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) and item.isprintable() for item in value):
            raise self.mistake(key, "a list of texts in quotes")
        return tuple(value)

    def file(self, key: str) -> Path:
        if not (path := Path(self.text(key))).is_file():
            raise self.mistake(key, "a file that exists")
        return path

    def files(self, key: str) -> tuple[Path, ...]:
        if not all(map(Path.is_file, paths := tuple(map(Path, self.texts(key))))):
            raise self.mistake(key, "a list of files that exist")
        return paths

    def flag(self, key: str) -> bool:
        if not isinstance(value := self._values.get(key, False), bool):
            raise self.mistake(key, "true or false")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        for choice in choices:
            if choice.lower() == str(self._values.get(key, default)).lower():
                return choice
        raise self.mistake(key, f"one of {', '.join(choices)}")

    def number(self, key: str, allowed: range, default: int | None = None) -> int:
        value = self._values.get(key, default)
        if type(value) is int and value in allowed:
            return value
        kind = "a whole number" if allowed.step == 1 else f"a multiple of {allowed.step}"
        raise self.mistake(key, f"{kind} from {allowed[0]} to {allowed[-1]}" if allowed[1:] else str(allowed[0]))

    def size(self, key: str, default: int | None = None) -> int:
        """A size that has a default may be 0."""
        with suppress(UsageError):
            size = parse_size(key, str(self._values.get(key, default)))
            if size < 1 << 32 and (size or default is not None):
                return size
        raise self.mistake(key, 'a size, such as 65536 or "64K"')
