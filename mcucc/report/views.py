"""The report as the API gives it: the figures, and their three views."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from mcucc.report.page import page
from mcucc.report.terminal import text
from mcucc.report.value import Figures


@dataclass(frozen=True, kw_only=True)
class Report(Figures):
    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_html(self) -> str:
        """One page that needs no other file."""
        return page(self)

    def __str__(self) -> str:
        return text(self)
