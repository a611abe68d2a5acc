"""Numbers, arrays and users' text, spelt as C."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from mcucc.ir import Array, DType

LINE_WIDTH = 116
FLOAT_WIDTH = len("-1.23456789e-10f")


def element_type(dtype: DType) -> str:
    """A complex number is two elements, and a float16 is its bits."""
    other = {"bool": "bool", "float32": "float", "complex64": "float", "float64": "double", "float16": "uint16_t"}
    return other.get(dtype.numpy.name, f"{dtype.numpy.name}_t")


def number(value: int | float | np.generic, infinity: str = "MCUCC_INFINITY", nan: str = "MCUCC_NAN") -> str:
    if isinstance(value, float | np.floating):
        with np.errstate(over="ignore"):
            single = np.float32(value)
        if math.isfinite(single):
            return f"{single!s}f"
        return nan if math.isnan(single) else f"{'-' if single < 0 else ''}{infinity}"
    whole = int(value)
    if whole in (-(1 << 31), -(1 << 63)):
        return f"({whole + 1} - 1)"
    return f"{whole}u" if whole >= 1 << 63 else str(whole)


def operand(literal: str) -> str:
    """Safe as the value of a macro."""
    return f"({literal})" if literal.startswith("-") else literal


def wrapped(items: Sequence[str], opening: str, closing: str) -> str:
    """A list between brackets, in as many lines as it needs, with room to indent them."""
    indent = " " * (len(opening) if len(opening) <= LINE_WIDTH // 2 else 4)
    lines = [opening + "".join(items[:1])]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < LINE_WIDTH - 12:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", indent + item]
    return "\n".join(lines) + closing


def array_body(array: Array) -> tuple[str, list[str]]:
    """The element type, and the lines of the initialiser. Floats that have no literal are given as their bits."""
    flat = np.ascontiguousarray(array).ravel()
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    if flat.dtype.kind == "b" or flat.dtype.kind == "f" and (flat.itemsize != 4 or not np.isfinite(flat).all()):
        flat = flat.view(f"u{flat.itemsize}")
    flat = flat if flat.size else np.zeros(1, flat.dtype)
    width = FLOAT_WIDTH if flat.dtype.kind == "f" else max(len(number(flat.min())), len(number(flat.max())))
    per_line = 1 << (LINE_WIDTH // (width + 2)).bit_length() - 1
    lines = [", ".join(_words(flat[start : start + per_line])) + "," for start in range(0, flat.size, per_line)]
    return element_type(DType.of(flat.dtype)), lines


def _words(values: Array) -> Iterable[str]:
    """As `number` spells them, but quickly enough for millions."""
    if values.dtype.kind == "f":
        return (f"{value!s}f" for value in values)
    return map(str if values.itemsize < 4 else number, values.tolist())


def comment(text: str, limit: int | None = 200) -> str:
    """Text that cannot end or open a comment, form a trigraph or join two lines."""
    printable = "".join(character if character.isprintable() else " " for character in text[:limit])
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)|(?<=[\\*/])$", " ", printable)


def string(text: str) -> str:
    plain = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in text.encode(errors="replace")
    )
    return f'"{"".join(plain)}"'
