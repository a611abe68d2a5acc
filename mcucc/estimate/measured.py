"""Reads what is known of the timing of each CPU, kernel and instruction set: cpus.toml, kernels.toml and sets.toml."""

from __future__ import annotations

import functools
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Timing:
    like: str
    factor: float = 1


def timing_of(cpu: str) -> Timing | None:
    row = _table("cpus").get(cpu)
    return Timing(**row) if row else None


@functools.cache
def measured(kernel_name: str, figure: str) -> float:
    """A kernel that the meter has not run has the figure that is typical of its kind. Floats keep to their rows."""
    rows = (row for pattern, row in _matches("kernels", kernel_name) if ("f32" in pattern) == ("f32" in kernel_name))
    return float(next((row[figure] for row in rows if figure in row), typical(kernel_name, figure)))


def typical(kernel_name: str, figure: str) -> float:
    return float(next(row[figure] for _, row in _matches("sets", kernel_name) if figure in row))


def _matches(table: str, kernel_name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((pattern, row) for pattern, row in _table(table).items() if fnmatchcase(kernel_name, pattern))


@functools.cache
def _table(name: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
