"""The description of a detector: its kind alone, or a TOML file that also gives anchors and units."""

from __future__ import annotations

import math
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mcucc.util.choices import choose
from mcucc.util.errors import UsageError

CHOICES = {
    "kind": ("fomo", "darknet", "yolov5", "yolov8"),
    "boxes": ("pixels", "fractions"),
    "scores": ("fractions", "percent"),
}


@dataclass(frozen=True)
class Detector:
    """Its fields are the file's keys."""

    kind: str
    anchors: tuple[tuple[float, ...], ...] = ()
    """For each grid, each anchor's width and height in the model's pixels."""
    boxes: str | None = None
    scores: str | None = None
    overlap: float = 0.45


def read_detector(path: Path) -> Detector:
    try:
        values: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"--decode: cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    keys = [each.name for each in fields(Detector)]
    values = {"kind": "darknet"} | {choose(f"{path}: a key", key, keys): value for key, value in values.items()}
    values |= {key: choose(f"{path}: {key}", str(values[key]), CHOICES[key]) for key in CHOICES if key in values}
    if "anchors" in values:
        values["anchors"] = _anchors(values["anchors"], path)
    found = Detector(**values)
    if not _is_number(found.overlap) or not 0 <= found.overlap <= 1:
        raise UsageError(f"{path}: overlap is {found.overlap!r}, and must be a number from 0 to 1.")
    if found.kind != "yolov5" and bool(found.anchors) != (found.kind == "darknet"):
        raise UsageError(f"{path}: a {found.kind} detector {'has no' if found.anchors else 'needs'} anchors.")
    if (found.boxes or found.scores) and (found.anchors or found.kind == "fomo"):
        raise UsageError(f"{path}: boxes and scores are only for yolov5 and yolov8 models without anchors.")
    return found


def _anchors(grids: object, path: Path) -> tuple[tuple[float, ...], ...]:
    """The pairs of a grid may have brackets of their own."""
    if isinstance(grids, list) and all(isinstance(grid, list) for grid in grids):
        flat = [[n for each in grid for n in (each if isinstance(each, list) else [each])] for grid in grids]
        if all(grid and len(grid) % 2 == 0 and all(_is_number(n) and n > 0 for n in grid) for grid in flat):
            return tuple(tuple(map(float, grid)) for grid in flat)
    example = "[[38, 77, 47, 97], [14, 26, 19, 37]]"
    raise UsageError(f"{path}: anchors must have a list of widths and heights for each grid, like {example}.")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
