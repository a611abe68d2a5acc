"""What the commands print. Any of it may have come from a model."""

from __future__ import annotations

import json
import sys
from collections.abc import Container, Iterable, Sequence

from mcucc.util.progress import progress as progress
from mcucc.util.tables import table


def say(text: str, *, to_error: bool = False) -> None:
    """Control characters, and those that the terminal's encoding lacks, are shown as escapes."""
    stream = sys.stderr if to_error else sys.stdout
    if stream is None:  # it was closed before the command started
        return
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    print(shown.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Container[int] = ()) -> None:
    say(table(headings, rows, right=right))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def say_notes(*notes: str) -> None:
    for note in notes:
        say(f"note: {note}", to_error=True)
