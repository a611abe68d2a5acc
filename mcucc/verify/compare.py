"""Finds the first value that is further from its expected one than it may be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array
from mcucc.util.json_values import plain_json


@dataclass(frozen=True)
class Mismatch:
    position: tuple[int, ...]
    actual: np.generic
    expected: np.generic
    count: int
    """How many values differ."""

    def __str__(self) -> str:
        return f"{self.actual!s} at {list(self.position)}, where {self.expected!s} is expected"

    def as_json(self) -> dict[str, object]:
        values = {"actual": plain_json(self.actual), "expected": plain_json(self.expected)}
        return {"position": self.position, **values, "count": self.count}


def distances(actual: Array, expected: Array) -> Array:
    """0 where they are equal or both NaN, and infinite where only one is NaN."""
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    with np.errstate(invalid="ignore"):
        distance = np.abs(actual.astype(wide) - expected.astype(wide))
    if expected.dtype.kind in "iu":
        distance = np.maximum(distance, 1)  # two large integers can be the same float
    is_same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return np.where(is_same, 0, np.where(np.isnan(distance), np.inf, distance))


def first_mismatch(actual: Array, expected: Array, tolerance: float) -> Mismatch | None:
    is_wrong = distances(actual, expected) > tolerance
    if not is_wrong.any():
        return None
    position = tuple(map(int, np.unravel_index(is_wrong.argmax(), is_wrong.shape)))
    return Mismatch(position, actual[position], expected[position], int(is_wrong.sum()))
