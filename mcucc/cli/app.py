"""The table of commands. Each imports what only it needs when it runs, so that a build starts quickly."""

from __future__ import annotations

from importlib import metadata
from typing import Annotated

import typer

from mcucc.cli.boards import boards
from mcucc.cli.build import build
from mcucc.cli.convert import convert
from mcucc.cli.flash import flash
from mcucc.cli.inspect import inspect
from mcucc.cli.ops import ops
from mcucc.cli.profile import profile
from mcucc.cli.verify import verify

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mcucc {metadata.version('mcucc')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Compile a TensorFlow Lite model to standalone C for Cortex-M."""


app.command()(build)
app.command()(inspect)
app.command()(verify)
app.command()(profile)
app.command()(flash)
app.command()(boards)
app.command()(ops)
app.command()(convert)
