"""mcucc convert"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mcucc
from mcucc.cli.text import say, say_notes
from mcucc.cli.values import parse_input_shape


def convert(
    source: Annotated[Path, Argument(metavar="IN", readable=False, help="A model in any format that mcucc reads.")],
    target: Annotated[Path, Argument(metavar="OUT", readable=False, help="A .tflite or .json file to write.")],
    input_shape: Annotated[
        list[str] | None, Option(metavar="NAME=1,49,10", help="Fix the shape of an ONNX input. May be repeated.")
    ] = None,
) -> None:
    """Convert a model to TFLite or JSON."""
    say_notes(*mcucc.convert(source, target, input_shapes=dict(map(parse_input_shape, input_shape or ()))))
    say(f"Wrote {target}.")
