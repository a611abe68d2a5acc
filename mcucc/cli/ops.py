"""mcucc ops"""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

from typer import Option

from mcucc.cli.options import AsJson
from mcucc.cli.text import say_json, say_table
from mcucc.util.errors import UsageError


def ops(
    as_json: AsJson = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the manual's page, with all notes.")] = False,
) -> None:
    """List the operators that mcucc compiles, and their types."""
    from mcucc.report.operators import listed_operators, operators_page

    if as_json and as_markdown:
        raise UsageError("Give --json or --markdown, and not both.")
    if as_json:
        say_json(list(map(asdict, listed_operators())))
    elif as_markdown:
        print(operators_page(), end="", flush=True)
    else:
        rows = ((each.name, "custom" if each.custom else "builtin", each.types_text) for each in listed_operators())
        say_table(("Operator", "Kind", "Types"), rows)
