"""The table of commands. Each imports what only it needs when it runs, so that a build starts quickly."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from mcucc.cli.boards import boards
from mcucc.cli.build import build
from mcucc.cli.convert import convert
from mcucc.cli.evaluate import evaluate
from mcucc.cli.flash import flash
from mcucc.cli.inspect import inspect
from mcucc.cli.ops import ops
from mcucc.cli.profile import profile
from mcucc.cli.quantize import quantize
from mcucc.cli.run import run
from mcucc.cli.text import say
from mcucc.cli.verify import verify
from mcucc.util.errors import McuccError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"mcucc {metadata.version('mcucc')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Compile a trained model to standalone C for microcontrollers."""


app.command()(build)
app.command()(inspect)
app.command()(quantize)
app.command()(run)
app.command()(evaluate)
app.command()(verify)
app.command()(profile)
app.command()(flash)
app.command()(boards)
app.command()(ops)
app.command()(convert)


def run_command() -> None:
    try:
        app(prog_name="mcucc")
    except McuccError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:  # Files, ports and tools have their own messages. This leaves the standard streams.
        _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.", McuccError.exit_status)


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        say(f"mcucc: {message}", to_error=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and print the error
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
