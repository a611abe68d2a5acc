"""The command line: a file for each command, with arguments in and text out."""

from __future__ import annotations

import sys

from mcucc.cli.app import app
from mcucc.cli.text import say
from mcucc.util.errors import McuccError


def main() -> None:
    try:
        app(prog_name="mcucc")
    except McuccError as error:
        say(f"mcucc: {error}", to_error=True)
        sys.exit(error.exit_status)
