"""Class names, from the files that people keep them in."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from mcucc.util import limits
from mcucc.util.errors import UsageError

Labels: TypeAlias = str | os.PathLike[str] | Sequence[str]
"""A file of class names, or the names themselves."""

MAX_LABEL_BYTES = 4095
"""The longest string that C99 promises."""

_NUMBERED = re.compile(r"(\d{1,9})(?:\s*[,:;]\s*|\s+)(.+)")


def read_labels(source: Labels) -> tuple[str, ...]:
    names = _from_file(Path(source)) if isinstance(source, str | os.PathLike) else [str(name) for name in source]
    if not names:
        raise UsageError("--labels has no class names. Write one on each line.")
    if not all(map(is_storable, names)):
        raise UsageError(f"--labels has a name with a zero byte, or of more than {MAX_LABEL_BYTES:,} bytes.")
    return tuple(names)


def is_storable(name: str) -> bool:
    return "\0" not in name and len(name.encode(errors="replace")) <= MAX_LABEL_BYTES


def _from_file(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_LABELS_BYTES + 1)
        if len(data) > limits.MAX_LABELS_BYTES:
            raise UsageError(f"--labels: {path} is over the limit of {limits.MAX_LABELS_BYTES:,} bytes.")
        text = data.decode(json.detect_encoding(data)).rstrip()
        is_json = re.match(r"""\s*(\[\s*["']|\{\s*["'\d])""", text) or path.suffix.lower() == ".json"
        return _from_json(json.loads(text)) if is_json else _from_lines(text)
    except OSError as error:
        raise UsageError(f"--labels: cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"--labels: {path} is not UTF-8 text. Save it with that encoding.") from None
    except (ValueError, RecursionError, csv.Error) as error:
        raise UsageError(f"--labels: {path} is neither a name on each line nor a JSON list: {error}.") from None


def _from_lines(text: str) -> list[str]:
    """A name on each line, perhaps after its index, or all of them on one line between commas."""
    lines = re.split(r"\r\n?|\n", text) if text else []
    names = [name.strip() for name in (next(csv.reader(lines, skipinitialspace=True)) if len(lines) == 1 else lines)]
    numbered = [found for name in names if (found := _NUMBERED.fullmatch(name))]
    by_index = {int(found[1]): found[2] for found in numbered}
    if sorted(by_index) == list(range(len(names))):
        names = [by_index[index] for index in range(len(names))]
    return [_unquoted(name) for name in names]


def _unquoted(cell: str) -> str:
    """A spreadsheet puts a name that has a comma in quotes."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _from_json(document: object) -> list[str]:
    """A list, or an object from index to name or from name to index."""
    if isinstance(document, dict):
        flipped = all(isinstance(value, int) for value in document.values())
        by_index = {str(value): key for key, value in document.items()} if flipped else document
        document = [by_index.get(str(index)) for index in range(len(document))]
    if not isinstance(document, list) or not all(isinstance(name, str | int) for name in document):
        raise ValueError("every class from 0 on needs one name")
    return [str(name) for name in document]
