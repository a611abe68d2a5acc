"""mcucc ops"""

from __future__ import annotations

from dataclasses import asdict, astuple
from typing import Annotated

from typer import Option

from mcucc.cli.options import AsJson
from mcucc.cli.text import say, say_json, say_table
from mcucc.formats import has_onnx, require_onnx
from mcucc.util.errors import UsageError


def ops(
    as_json: AsJson = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the manual's page, with all notes.")] = False,
    only_onnx: Annotated[bool, Option("--onnx", help="List only ONNX's operators, also as JSON or Markdown.")] = False,
) -> None:
    """List the operators that mcucc compiles, and their types."""
    from mcucc.report.operators import listed_operators, operators_page

    if as_json and as_markdown:
        raise UsageError("Give --json or --markdown, and not both.")
    if only_onnx:
        _say_onnx_operators(as_json, as_markdown)
    elif as_json:
        say_json(list(map(asdict, listed_operators())))
    elif as_markdown:
        print(operators_page(), end="", flush=True)
    else:
        rows = ((each.name, "custom" if each.custom else "builtin", each.types_text) for each in listed_operators())
        say_table(("Operator", "Kind", "Types"), rows)
        if has_onnx():
            say("")
            _say_onnx_operators(as_json=False, as_markdown=False)


def _say_onnx_operators(as_json: bool, as_markdown: bool) -> None:
    require_onnx("Listing ONNX's operators")
    from mcucc.formats.onnx.listing import onnx_operators, onnx_operators_markdown

    if as_json:
        say_json(list(map(asdict, onnx_operators())))
    elif as_markdown:
        print(onnx_operators_markdown(), end="", flush=True)
    else:
        say_table(("ONNX operator", "Domain", "Note"), map(astuple, onnx_operators()))
