"""Reads cpus.toml and kernels.toml, which hold what is known of each CPU's timing and each kernel's."""

from __future__ import annotations

import functools
import tomllib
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
    """Returns the figure of the first row that has it and whose pattern matches the name."""
    rows = (row for pattern, row in _table("kernels").items() if fnmatchcase(kernel_name, pattern))
    return float(next(row[figure] for row in rows if figure in row))


@functools.cache
def _table(name: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
