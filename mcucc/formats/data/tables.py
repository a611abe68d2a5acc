"""A table as frames of one tensor: which columns are its values, and which holds the labels."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mcucc.formats.data.table_text import LABEL_HEADING, TableText, open_table
from mcucc.formats.data.values import Values, in_memory, spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError

INDEX_HEADING = re.compile(r"|Unnamed: 0")
"""What pandas calls the numbers of its rows."""
BOOKKEEPING_HEADING = re.compile(
    r"(id|index|t|(date|time|file|sample|frame|row)[ _]?(stamp|name|time|id)?)([ _(\[].*)?", re.I
)
"""Such a column is left out, unless the model needs it."""
SURE_WIDTH = 4
"""A first line of 0,1,2,3 or more is pandas' default headings. A shorter one could well be data."""


@dataclass(frozen=True)
class Table:
    values: Values
    labels: Array | None
    """As text, one for each frame."""
    headings: list[str]
    """Those of the values, if they have any."""
    notes: tuple[str, ...]


def read_table(
    path: Path, tensor: Tensor, label_column: str | int | None, classes: int, *, is_one_recording: bool = False
) -> Table:
    """`classes` is how many the model tells apart, or 0. A line holds a frame, or a row of one.

    A file that `is_one_recording` may also have a line for each time step of a flat or channels-first tensor.
    """
    sizes = without_ones(tensor.shape)
    row_sizes = {math.prod(sizes[axis:]) for axis in range(len(sizes) + 1)}
    notes: list[str] = []
    with open_table(path) as text:
        text = _with_default_headings(text, notes)

        def fits(width: int) -> bool:
            is_time_step = width > 0 and (tensor.size % width == 0 if len(sizes) == 1 else (width,) == sizes[:-1])
            return width in row_sizes or is_one_recording and is_time_step

        kept, label_at = _columns(text, tensor.size, fits, label_column, classes, notes)
        labels: list[str] = []

        def rows() -> Iterator[Array]:
            for row in text.rows():
                labels.extend(() if label_at is None else [_label(text, row.cells[label_at], row.line)])
                yield text.numbers(row, kept)[None]

        values = spooled(str(path), rows())
    headings = [text.headings[at] for at in kept] if text.headings else []
    if text.above:
        order = f", and go to the model in their order, from {headings[0]!r} to {headings[-1]!r}" if headings else ""
        notes.insert(0, f"The numbers of {path} start on line {text.head[0].line}{order}.")
    lines, width = values.shape
    if is_one_recording and len(sizes) == 2 and values.shape == sizes[::-1] != sizes:
        values = in_memory(values.name, values.whole().T)
    elif tensor.size and values.size % tensor.size == 0 and (width in row_sizes or fits(width) and len(sizes) == 1):
        values = replace(values, shape=(values.size // tensor.size, *tensor.shape))
    elif without_ones(values.shape) not in (sizes, (tensor.size,)):
        cure = " If one column holds labels, name it with --label-column." * (label_at is None and fits(width - 1))
        needed = f"the model needs {list(tensor.shape)}, or several such frames"
        raise UsageError(f"{path} has {lines:,} line(s) of {width:,} numbers, and {needed}.{cure}")
    frame_labels = _frame_labels(labels, values.size // tensor.size, path) if labels else None
    return Table(values, frame_labels, headings, tuple(notes))


def read_label_list(path: Path) -> Array:
    """A file that holds only labels, as text: one on each line, or a row of targets."""
    with open_table(path, has_numbers=False) as text:
        return np.array([[_label(text, cell, row.line) for cell in row.cells] for row in text.rows()])


def _with_default_headings(text: TableText, notes: list[str]) -> TableText:
    """Where the columns have no names, pandas writes their numbers as the first line."""
    first, *others = text.head
    if text.headings or not others or first.cells != list(map(str, range(text.width))):
        return text
    has_fractions = text.width > 1 and not all(cell.lstrip("-").isdecimal() for cell in others[0].cells)
    if text.width >= SURE_WIDTH or has_fractions:
        return replace(text, above=[*text.above, first], head=others)
    notes.append(f"Line {first.line} of {text.name} is taken for data. If pandas wrote it, save with header=False.")
    return text


def _columns(
    text: TableText,
    frame_size: int,
    fits: Callable[[int], bool],
    label_column: str | int | None,
    classes: int,
    notes: list[str],
) -> tuple[list[int], int | None]:
    """The positions of the tensor's values, and of the labels. `fits` says whether so many values can be a line."""
    headings = text.headings or [f"column {at + 1}" for at in range(text.width)]
    everything = range(text.width)

    def cells(at: int) -> list[str]:
        return [row.cells[at] for row in text.head if at < len(row.cells)]

    def headed(pattern: re.Pattern[str] | str) -> list[int]:
        return [at for at in everything if re.fullmatch(pattern, headings[at])]

    def others() -> list[int]:
        return [at for at in everything if at != label_at and at not in left_out]

    words = [at for at in everything if all(text.is_word(cell) for cell in cells(at))]
    named = headed(LABEL_HEADING) or [at for at in words if at not in headed(BOOKKEEPING_HEADING)]
    label_at = next(iter(named), None) if label_column is None else _position(text, headings, str(label_column))
    left_out = {*words, *headed(LABEL_HEADING), *(at for at in headed(INDEX_HEADING) if at == 0)}
    bookkeeping = set(headed(BOOKKEEPING_HEADING))
    if len(others()) != frame_size and (not fits(len(others())) or fits(len(set(others()) - bookkeeping))):
        left_out |= bookkeeping
    if label_at is None and not fits(len(others())) and fits(len(others()) - 1) and others():
        ends = {others()[0], others()[-1]}
        likely = headed("[yY]") or [at for at in ends if _could_be_classes(list(map(text.number, cells(at))), classes)]
        label_at = likely[0] if len(likely) == 1 else None
    if label_at is not None:
        notes.append(f"The labels of {text.name} are in {_title(text, label_at)}.")
    if ignored := sorted(left_out - {label_at}):
        notes.append(f"Of {text.name}, this is ignored: {', '.join(_title(text, at) for at in ignored)}.")
    return others(), label_at


def _title(text: TableText, at: int) -> str:
    return f"column {at + 1}" + (f" ({text.headings[at]})" if text.headings and text.headings[at] else "")


def _position(text: TableText, headings: list[str], column: str) -> int:
    numbers = {str(at + 1): at for at in range(text.width)} | {"first": 0, "last": text.width - 1}
    positions = numbers | {heading.lower(): at for at, heading in enumerate(headings) if not heading.isdecimal()}
    if column.lower() not in positions:
        raise UsageError(
            f"--label-column {column!r} is no heading of {text.name}, nor a number from 1 to {text.width}."
        )
    return positions[column.lower()]


def _could_be_classes(numbers: list[float | None], classes: int) -> bool:
    return len(set(numbers)) > 1 and set(numbers) <= set(range(classes))


def _label(text: TableText, cell: str, line: int) -> str:
    if not cell:
        raise UsageError(f"{text.name}: line {line} has no label.")
    if "\N{REPLACEMENT CHARACTER}" in cell:
        raise UsageError(f"{text.name} is not UTF-8 text. Save it as CSV in UTF-8.")
    return cell if text.number(cell) is None else cell.replace(text.decimal_mark, ".").replace("\N{MINUS SIGN}", "-")


def _frame_labels(labels: list[str], frames: int, path: Path) -> Array:
    by_frame = np.array(labels).reshape(frames, -1)
    if (is_mixed := (by_frame != by_frame[:, :1]).any(axis=1)).any():
        frame = is_mixed.argmax()
        raise UsageError(f"{path}: the {by_frame.shape[1]} lines of frame {frame} do not all have the same label.")
    return by_frame[:, 0]
