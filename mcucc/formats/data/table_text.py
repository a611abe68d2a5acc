"""The cells of a table, as NumPy, pandas and spreadsheets save it in text."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcucc.formats.data.array_files import opened
from mcucc.ir import Array
from mcucc.util.errors import UsageError

HEAD_LINES = 200
"""The layout is judged by this many."""
MAX_LINE_CHARACTERS = 32 << 20
LABEL_HEADING = re.compile(r"(true|class)?[ _]?(labels?|class|target|category)([ _]?(name|id|index))?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class TableText:
    name: str
    decimal_mark: str
    above: list[Row]
    """Titles and headings."""
    head: list[Row]
    """The first rows of data. There is at least one."""
    rest: Iterator[Row]

    @property
    def width(self) -> int:
        return len(self.head[0].cells)

    @property
    def headings(self) -> list[str] | None:
        """Those of the first line that has one for each column. A line of units may follow it."""
        return next((row.cells for row in self.above if len(row.cells) == self.width), None)

    def rows(self) -> Iterator[Row]:
        """They can be read once."""
        for row in itertools.chain(self.head, self.rest):
            if len(row.cells) != self.width:
                problem = f"line {row.line} has {len(row.cells)} values, and the lines before it {self.width}"
                raise UsageError(f"{self.name}: {problem}.")
            yield row

    def number(self, cell: str) -> float | None:
        return _number(cell, self.decimal_mark)

    def is_word(self, cell: str) -> bool:
        """Not empty, and no number, not even one with marks that cannot be read."""
        return self.number(cell) is None and not re.fullmatch(r"\W?[\d.,\s]*", cell)

    def numbers(self, row: Row, columns: Sequence[int]) -> Array:
        cells = [row.cells[column] for column in columns]
        numbers = list(map(self.number, cells))
        if None in numbers:
            cell = cells[numbers.index(None)]
            what = f"holds {cell[:40]!r}, which is not a number" if cell else "has an empty cell"
            why = ", since others have a decimal comma" * (self.decimal_mark == "," and "." in cell)
            raise UsageError(f"{self.name}: line {row.line} {what}{why}.")
        return np.array(numbers, np.float64)


@contextmanager
def open_table(path: Path, *, has_numbers: bool = True) -> Iterator[TableText]:
    """Without `has_numbers`, a line of words may be data, so only a heading such as `label` counts as one."""
    with opened(path) as file:
        buffered = io.BufferedReader(file)  # type: ignore[type-var]
        # Only headings and labels can have other characters than ASCII.
        text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), errors="replace")
        lines = _filled_lines(text, path)
        first_lines = list(itertools.islice(lines, HEAD_LINES))
        unquoted = re.sub('"[^"]*"', "", first_lines[-1][1] if first_lines else "")
        delimiter = next((mark for mark in ";\t,|" if mark in unquoted), " " if has_numbers else ";")
        rows = list(_rows(first_lines, delimiter, path))
        has_commas = any(re.fullmatch(r"\W?\d+,\d+([eE].?\d+)?", cell) for row in rows for cell in row.cells)
        decimal_mark = "," if has_commas and delimiter != "," else "."
        above = list(itertools.takewhile(lambda row: _is_heading(row.cells, decimal_mark, has_numbers), rows))
        if len(above) == len(rows):
            raise UsageError(f"{path} holds no {'numbers' if has_numbers else 'labels'}.")
        yield TableText(str(path), decimal_mark, above, rows[len(above) :], _rows(lines, delimiter, path))


def _filled_lines(text: io.TextIOBase, path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise UsageError(f"{path}: line {number} is past the limit of {MAX_LINE_CHARACTERS >> 20} MiB.")
        # NumPy's comments have a space after the mark, which a spreadsheet's #N/A has not.
        if line.strip(' \t,;\n"\x1a') and not line.startswith(("# ", "```")):
            yield number, line.rstrip().lstrip(" ")


def _rows(lines: Iterable[tuple[int, str]], delimiter: str, path: Path) -> Iterator[Row]:
    for number, line in lines:
        try:
            cells = next(csv.reader([line.rstrip(delimiter)], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise UsageError(f"{path} is not a CSV file: {error}.") from None
        yield Row(number, [cell.strip() for cell in cells])


def _is_heading(cells: Sequence[str], decimal_mark: str, has_numbers: bool) -> bool:
    is_pandas = cells[0] == "" and cells[1:] == list(map(str, range(len(cells) - 1)))
    is_words = all(_number(cell, decimal_mark) is None for cell in cells)
    return is_pandas or has_numbers and is_words or any(map(LABEL_HEADING.fullmatch, cells))


def _number(cell: str, decimal_mark: str) -> float | None:
    if decimal_mark == "," and "." in cell:  # One of the two marks groups thousands, and there is no telling which.
        return None
    try:
        return float(cell.replace(decimal_mark, ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
