"""A report as plain text."""

from __future__ import annotations

from mcucc.report import wording
from mcucc.report.value import Figures
from mcucc.util.tables import table


def text(report: Figures) -> str:
    """Without the notes and reasons, which go to standard error."""
    headings = wording.LAYER_HEADINGS[: wording.REFUSED_COLUMNS if report.ram_bytes is None else None]
    sections = (
        f"{report.model} {wording.target(report)}",
        table(wording.PORT_HEADINGS, wording.port_rows(report), right=(4, 5)),
        table(headings, map(wording.layer_row, report.layers), right=(0, 5, 6, 7)),
        "\n".join(f"{heading}: {sentence}" for heading, sentence in wording.findings(report)),
    )
    return "\n\n".join(filter(None, sections))
