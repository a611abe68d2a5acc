"""Tables as plain text."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Container[int] = ()) -> str:
    """`right` lists the columns of numbers. No cell is wrapped or cut, however narrow the terminal."""
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(text, justify="right" if at in right else "left") for at, text in enumerate(headings))
    laid_out = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        laid_out.add_row(*row)
    console = Console(width=10_000, color_system=None, markup=False, emoji=False, force_jupyter=False)
    with console.capture() as captured:
        console.print(laid_out)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
