"""Finds a model's bytes in C source, as `xxd -i` and its imitators write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from mcucc.formats.damage import quoted
from mcucc.formats.tflite.c_text import without_comments
from mcucc.formats.tflite.schema import identify
from mcucc.util.errors import ModelError

_CAST = r"(?:\([\w ]+\)\s*)?"
_NUMBER = re.compile(
    rf"{_CAST}([-+]?)(0[xX][0-9a-fA-F]{{1,8}}|0[bB][01]{{1,8}}|0[0-7]{{0,4}}|[1-9][0-9]{{0,3}})[uUlL]*"
)
_ESCAPED_CHARACTER = re.compile(r"'\\x([0-9a-fA-F]{1,2})'")
_HEADER_BYTES = 8


def embedded_model(text: str) -> tuple[bytes, str] | None:
    """The bytes and format of the one model that the source holds."""
    text = without_comments(text)
    models = [*_lists(text), *_strings(text)]
    if len({data for _, data in models}) > 1:
        lines = ", ".join(str(_line(text, position)) for position, _ in models[:10])
        raise ModelError(f"The C source holds {len(models)} models, at lines {lines}. Keep one of them in the file.")
    return next(((data, name) for _, data in models if (name := identify(data))), None)


def _lists(text: str) -> Iterator[tuple[int, bytes]]:
    """Initialiser lists that start as a model does. From a pipe, `xxd -i` writes one without its braces."""
    for match in re.finditer(r"(?:\{|\A)([^{}]{32,})", text):
        header = [_byte(item) for item in match[1].split(",", _HEADER_BYTES)[:_HEADER_BYTES]]
        if -1 in header or not identify(bytes(header)):
            continue
        items = match[1].rstrip().removesuffix(",").split(",")
        values = list(map(_byte, items))
        if -1 in values:
            index = values.index(-1)
            end = match.start(1) + len(",".join(items[: index + 1]).rstrip())
            found = quoted(items[index].strip())
            raise ModelError(f"The model's array has {found} at line {_line(text, end)}, where one byte should be.")
        yield match.start(), bytes(values)


@lru_cache(maxsize=4096)
def _byte(item: str) -> int:
    """The value of one initialiser, or -1 if it is no byte."""
    if character := _ESCAPED_CHARACTER.fullmatch(item.strip()):
        return int(character[1], 16)
    number = _NUMBER.fullmatch(item.strip())
    if not number:
        return -1
    is_octal = number[2].startswith("0") and number[2].isdigit()
    value = int(number[1] + number[2], 8 if is_octal else 0)
    return value & 0xFF if -128 <= value <= 255 else -1


def _strings(text: str) -> Iterator[tuple[int, bytes]]:
    """Adjacent string literals with every byte as a hexadecimal escape."""
    for match in re.finditer(r'"\\x[\\x0-9a-fA-F"\s]{32,}', text):
        with suppress(ValueError):
            if identify(data := bytes.fromhex(match[0].replace("\\x", " ").replace('"', " "))):
                yield match.start(), data


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
