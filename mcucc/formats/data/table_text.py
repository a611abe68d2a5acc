"""A table of numbers, as NumPy and spreadsheets save it in text."""

from __future__ import annotations

import csv
import json
from itertools import dropwhile

import numpy as np

from mcucc.ir import Array
from mcucc.util.errors import UsageError


def parse_table(content: bytes, name: str) -> tuple[Array, int]:
    """The numbers, and the line where they start. What comes before it holds none, and is taken for headings."""
    try:
        lines = content.decode(json.detect_encoding(content)).splitlines()
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    # NumPy's comments have a space after the mark, which a spreadsheet's #N/A has not.
    filled = {at: line.strip() for at, line in enumerate(lines, 1) if line.strip(" \t,;") and line[:2] != "# "}
    last = next(reversed(filled.values()), "")
    delimiter = next((mark for mark in ";\t," if mark in last), " ")
    try:
        cells = [(at, _cells(line, delimiter)) for at, line in filled.items()]
    except csv.Error as error:
        raise UsageError(f"{name} is not a CSV file: {error}.") from None
    rows = dict(dropwhile(lambda row: all(isinstance(cell, str) for cell in row[1]), cells))
    if not rows:
        raise UsageError(f"{name} holds no numbers.")
    first = min(rows)
    for at, row in rows.items():
        if words := [cell for cell in row if isinstance(cell, str)]:
            raise UsageError(f"{name}: line {at} holds {words[0][:40]!r}, which is not a number.")
        if len(row) != len(rows[first]):
            raise UsageError(f"{name}: line {at} has {len(row)} values, and the lines before it {len(rows[first])}.")
    return np.array(list(rows.values()), np.float64), first


def _cells(line: str, delimiter: str) -> list[float | str]:
    cells = next(csv.reader([line.rstrip(delimiter)], delimiter=delimiter, skipinitialspace=True))
    return [_number(cell, decimal_mark="." if delimiter == "," else ",") for cell in cells]


def _number(cell: str, decimal_mark: str) -> float | str:
    try:
        return float(cell.replace(decimal_mark, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return cell
