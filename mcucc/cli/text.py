"""Prints text that may have come from a model."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable, Sequence


def say(text: str, *, to_error: bool = False) -> None:
    """Control characters, and those that the terminal's encoding lacks, are shown as escapes."""
    stream = sys.stderr if to_error else sys.stdout
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    print(shown.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Container[int] = ()) -> None:
    """`right` lists the columns of numbers. No cell is wrapped or cut, however narrow the terminal."""
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(text, justify="right" if at in right else "left") for at, text in enumerate(headings))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(width=10_000, color_system=None, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(table)
    say("\n".join(line.rstrip() for line in captured.get().splitlines()))
