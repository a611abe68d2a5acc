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

DELIMITERS = ",;\t"
"""Those of spreadsheets. A colon or a space can also part a name from its number, but may well be in a name."""
NAME_HEADING = re.compile(r"(.*[ _])?(name|label|class|category)(s|es)?", re.IGNORECASE)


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
    """A name on each line, with or without its number, or all of them on one line."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text) if text and not re.match("sep=.$|```", line)]
    if len(lines) == 1:
        delimiter = next((each for each in DELIMITERS if each in text), ",")
        return [
            name.strip()
            for name in next(csv.reader([lines[0].rstrip(delimiter)], delimiter=delimiter, skipinitialspace=True))
        ]
    for delimiter in DELIMITERS + ": ":
        rows = [next(csv.reader([line], delimiter=delimiter)) for line in lines if line.strip(delimiter)]
        if names := _from_numbered_rows([_without_empty_end(row) for row in rows], delimiter):
            return names
    # A spreadsheet ends every line with delimiters for its empty columns.
    if all(line.endswith((",", ";")) for line in lines[:-1]):
        lines = [line.rstrip(",;") for line in lines]
    return list(map(_unquoted, lines))


def _from_numbered_rows(rows: list[list[str]], delimiter: str) -> list[str] | None:
    """The names in the order of their numbers, if the first or last column counts the rows from 0 or from 1."""
    for number_at, name_at in ((0, slice(1, None)), (-1, slice(None, -1))):
        is_numbered = [
            len(row) > 1 and re.fullmatch(r"\d{1,9}(\.0)?", _unquoted(row[number_at].strip())) for row in rows
        ]
        start = next((at for at, found in enumerate(is_numbered) if found), len(rows))
        if len(rows) - start < 2 or not all(is_numbered[start:]):
            continue
        if start:
            headings = [cell.strip() for cell in rows[start - 1]]
            columns = [at for at, heading in enumerate(headings) if NAME_HEADING.fullmatch(heading)]
            if len(headings) < 2 or not (columns or headings[0] == ""):  # pandas gives its index no heading
                continue
            if columns and len(headings) > 2:
                name_at = slice(columns[-1], columns[-1] + 1)
        by_number = {
            int(float(_unquoted(row[number_at].strip()))): _unquoted(delimiter.join(row[name_at]).strip())
            for row in rows[start:]
        }
        numbers, count = sorted(by_number), len(rows) - start
        if numbers in (list(range(count)), list(range(1, count + 1))):
            is_part_of_name = delimiter not in DELIMITERS and len(set(by_number.values())) == 1  # Class 1, Class 2
            return None if is_part_of_name else [by_number[number] for number in numbers]
        if delimiter in DELIMITERS and not all(name.isdecimal() for name in by_number.values()):
            raise UsageError("--labels has numbers that do not count its names from 0 or from 1, each number once.")
    return None


def _without_empty_end(row: list[str]) -> list[str]:
    while row and not row[-1].strip():
        row.pop()
    return row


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
