"""The objects in photographs, in YOLO's text format: a file for each photograph, with a line for each object."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mcucc.formats.data.images import Photo
from mcucc.ir import Array
from mcucc.util.errors import UsageError

LINE = "a class's number, and the box's centre, width and height as fractions of the image, like 0 0.5 0.5 0.2 0.3"


def box_file(image: Path) -> Path | None:
    """It has the image's name with .txt, and lies beside it, or under `labels` where the image is under `images`."""
    parts = image.absolute().with_suffix(".txt").parts
    twins = [Path(*parts[:at], "labels", *parts[at + 1 :]) for at, part in enumerate(parts) if part == "images"]
    return next((path for path in (Path(*parts), *twins[-1:]) if path.is_file()), None)


def read_boxes(photos: Sequence[Photo], classes: int) -> list[Array] | None:
    """For each photograph, rows of class, left, top, width and height in its pixels. None if none has a file."""
    files = [box_file(photo.path) for photo in photos]
    if not any(files):
        return None
    return [_boxes(file, photo, classes) for file, photo in zip(files, photos, strict=True)]


def _boxes(file: Path | None, photo: Photo, classes: int) -> Array:
    """A photograph without a file has no objects."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines() if file else []
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from None
    rows = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            label, x, y, width, height = map(float, line.split())
            is_valid = all(-0.01 <= each <= 1.01 for each in (x, y, width, height))
        except ValueError:
            is_valid = False
        if not is_valid:
            raise UsageError(f"{file}: line {number} must hold {LINE}.")
        if label not in range(classes):
            raise UsageError(f"{file}: line {number} has the class {label:g}, and the model has {classes}, from 0 on.")
        rows.append([label, *np.array([x - width / 2, y - height / 2, width, height]) * (photo.size * 2)])
    return np.array(rows).reshape(-1, 5)
