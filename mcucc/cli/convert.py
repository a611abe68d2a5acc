"""mcucc convert"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument

from mcucc.cli.text import say, say_notes
from mcucc.driver.output import write_file
from mcucc.formats import as_json, as_tflite, open_model
from mcucc.formats.tflite.model_file import ModelFile
from mcucc.util.errors import UsageError

WRITERS: dict[str, Callable[[ModelFile], str | bytes]] = {".tflite": as_tflite, ".json": as_json}


def convert(
    source: Annotated[Path, Argument(metavar="IN", readable=False, help="A model in any format that mcucc reads.")],
    target: Annotated[Path, Argument(metavar="OUT", readable=False, help="A .tflite or .json file to write.")],
) -> None:
    """Convert a model to TFLite or JSON."""
    if target.suffix.lower() not in WRITERS:
        raise UsageError(f"OUT must end in {' or '.join(WRITERS)}, and is {target}.")
    file = open_model(source)
    write_file(target, WRITERS[target.suffix.lower()](file))
    say_notes(*file.notes)
    say(f"Wrote {target}.")
