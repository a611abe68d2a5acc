"""A report as plain text."""

from __future__ import annotations

from mcucc.report import wording
from mcucc.report.value import Figures
from mcucc.util.tables import table


def text(report: Figures) -> str:
    """Without the notes and reasons, which go to standard error."""
    headings: tuple[str, ...] = wording.LAYER_HEADINGS[: wording.REFUSED_COLUMNS]
    layers = list(map(wording.layer_row, report.layers))
    if report.ram_bytes is not None:
        headings = (*wording.LAYER_HEADINGS, "Time")
        layers = [(*row, share) for row, share in zip(layers, wording.shares(report), strict=True)]
    sections = (
        f"{report.model} {wording.target(report)}",
        table(wording.PORT_HEADINGS, wording.port_rows(report), right=(4, 5)),
        table(headings, layers, right=(0, 5, 6, 7, 8)),
        "\n".join(f"{heading}: {sentence}" for heading, sentence in wording.findings(report)),
        table(wording.BOARD_HEADINGS, wording.board_rows(report), right=(2, 4)) if report.boards else "",
    )
    return "\n\n".join(filter(None, sections))
