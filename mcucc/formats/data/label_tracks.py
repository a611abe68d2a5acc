"""Where the words of a recording are: a text file beside it, as Audacity exports a label track."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Region:
    start: float
    end: float
    label: str
    place: str
    """Its file and line, for messages."""


def read_label_track(recording: Path) -> list[Region] | None:
    """None if the recording has no such file."""
    if not (path := recording.with_suffix(".txt")).is_file():
        return None
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {getattr(error, 'strerror', None) or error}.") from None
    # After a backslash, Audacity gives a label's range of frequencies.
    numbered = ((at, line) for at, line in enumerate(lines, 1) if line.strip() and not line.startswith("\\"))
    return sorted((_region(line, f"Line {at} of {path}") for at, line in numbered), key=lambda each: each.start)


def _region(line: str, place: str) -> Region:
    fields = line.split(maxsplit=2)
    try:
        start, end = (float(each.replace(",", ".")) for each in fields[:2])
    except ValueError:
        start = end = math.nan
    if not 0 <= start <= end < math.inf:
        raise UsageError(f"{place} must have a word's start and end in seconds and then its name, like `1.5 2.1 yes`.")
    return Region(start, end, "".join(fields[2:]).strip(), place)
