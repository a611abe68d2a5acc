"""How long tasks tell their caller how far they are."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

OnProgress: TypeAlias = Callable[[int, int | None], None]
"""Takes the amount done, and the total if that is known."""


def unreported(done: int, total: int | None) -> None:
    pass
