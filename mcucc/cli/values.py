"""The values of NAME=VALUE options, as people type them."""

from __future__ import annotations

import re

from mcucc.ir import Shape
from mcucc.util.errors import UsageError


def parse_input_shape(text: str) -> tuple[str, Shape]:
    name, equals, sizes = text.rpartition("=")
    parts = re.split(r"\s*[,x]\s*", sizes.strip(" []()").rstrip(","))
    if not equals or not all(part.isdecimal() and len(part) < 20 for part in parts):
        raise UsageError(f"--input-shape {text!r} must be an input's name and its sizes, like audio=1,49,10.")
    return name, tuple(map(int, parts))


def parse_custom_op(text: str) -> tuple[str, str]:
    name, equals, function = text.rpartition("=")
    if not equals:
        raise UsageError(f"--custom-op {text!r} must be an operator's name and a C function's, like MyOp=my_function.")
    return name, function


def parse_percent(option: str, text: str) -> float:
    """`0.9` is refused, since it may mean 90% and would then pass almost any model."""
    found = re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?) ?(%?)", text.strip())
    if not found or (percent := float(found[1].replace(",", "."))) > 100:
        raise UsageError(f"{option} {text!r} must be a percentage from 0 to 100, like 92.5.")
    if 0 < percent < 1 and not found[2]:
        raise UsageError(f"{option} is in percent. Write {100 * percent:g}, or {percent:g}% if you mean so little.")
    return percent
