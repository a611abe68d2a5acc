"""mcucc inspect"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import mcucc
from mcucc.cli.options import AsJson, Chosen, ModelPath, check_is_no_input, with_build_options
from mcucc.cli.text import say, say_json, say_notes
from mcucc.driver.output import write_file
from mcucc.util.errors import BudgetError, ModelError


@with_build_options
def inspect(
    model: ModelPath,
    options: Chosen,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Ignored, so that a build's options serve as they are."),
    ] = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help="Also write a page, with a picture of the arena.")
    ] = None,
) -> None:
    """Show whether a model fits, and where its memory and time go. It needs no C compiler."""
    check_is_no_input("--html", html, model)
    report = mcucc.inspect(model, **options)
    if html:
        write_file(html, report.as_html())
    if as_json:
        say_json(report.as_json())
    else:
        say(str(report))
    say_notes(*report.notes)
    if report.ram_bytes is None:
        raise ModelError(*report.reasons)
    if report.reasons:
        raise BudgetError("\n\n".join(report.reasons))
