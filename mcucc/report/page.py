"""A report as a web page."""

from __future__ import annotations

import re

from mcucc.emit.templates import fill
from mcucc.ir.program import Buffer
from mcucc.report import wording
from mcucc.report.value import Figures, stacked


def page(report: Figures) -> str:
    # The large ones first, so that what overlaps them stays in sight.
    buffers = sorted(report.buffers, key=lambda buffer: -buffer.nbytes * (buffer.last + 1 - buffer.first))
    buffers = stacked(buffers, report.arena_bytes or 0)
    return fill("report.html", report=report, wording=wording, buffers=buffers, caption=_caption)


def _caption(buffer: Buffer) -> str:
    """Its type and shape, without the tensor's name, which converters make very long."""
    found = re.search(r"\b\w{1,10}\[[\d,]*\][^\[]*$", buffer.name[-100:])
    return found[0] if found else buffer.name
