"""Prints text that may have come from a model."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable, Sequence

from mcucc.tables import table


def say(text: str, *, to_error: bool = False) -> None:
    """Control characters, and those that the terminal's encoding lacks, are shown as escapes."""
    stream = sys.stderr if to_error else sys.stdout
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    print(shown.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Container[int] = ()) -> None:
    say(table(headings, rows, right=right))
