"""How long tasks tell their caller how far they are."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")

OnProgress: TypeAlias = Callable[[int, int | None], None]
"""Takes the amount done, and the total if that is known."""


def unreported(done: int, total: int | None) -> None:
    pass


def reported(items: Collection[Item], report: OnProgress) -> Iterator[Item]:
    for done, item in enumerate(items):
        report(done, len(items))
        yield item


@contextmanager
def progress(task: str, *, shown: bool = True) -> Iterator[OnProgress]:
    """A bar on standard error, if that is a terminal."""
    if not (shown and sys.stderr and sys.stderr.isatty()):
        yield unreported
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        identity = bar.add_task(task, total=None)
        yield lambda done, total: bar.update(identity, completed=done, total=total)
