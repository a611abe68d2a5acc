"""mcucc quantize"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mcucc
from mcucc.cli.data_options import RequiredData, with_data_options
from mcucc.cli.options import AsJson, Chosen, ModelPath, check_is_no_input, option_group
from mcucc.cli.place import KeepState
from mcucc.cli.sensor_options import sensors_chosen
from mcucc.cli.text import say, say_json, say_notes
from mcucc.cli.values import parse_input_shape


@option_group("sensors", sensors_chosen)
@with_data_options
def quantize(
    model: ModelPath,
    data: RequiredData,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", readable=False, help="The .tflite file to write.")
    ],
    reading: Chosen,
    sensors: Chosen,
    weights: Annotated[str, Option(metavar="int8|int4", help="int4 halves their size, and is less exact.")] = "int8",
    activations: Annotated[
        str, Option(metavar="int8|int16", help="int16 is more exact, and takes more RAM and time.")
    ] = "int8",
    keep_state: KeepState = False,
    input_shape: Annotated[
        list[str] | None, Option(metavar="NAME=1,49,10", help="Fix an input's shape. May be repeated.")
    ] = None,
    signature: Annotated[str | None, Option(metavar="KEY", help="Quantise this signature.")] = None,
    cpu: Annotated[str | None, Option("--cpu", metavar="CPU", help="Estimate the gains for this CPU.")] = None,
    board: Annotated[str | None, Option("--board", metavar="NAME", help="Estimate the gains for this board.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an integer TFLite model of a float one, with samples of its input."""
    check_is_no_input("-o", output, model, *data)
    types: dict[str, Any] = {"weights": weights, "activations": activations}
    shapes = dict(map(parse_input_shape, input_shape or ()))
    options: dict[str, Any] = {
        "input_shapes": shapes,
        "signature": signature,
        "cpu": cpu,
        "board": board,
        **types,
        **sensors,
        **reading,
    }
    result = mcucc.quantize(model, data, output, keep_state=keep_state, **options)
    say_notes(*result.notes)
    if as_json:
        say_json(result.as_json())
    else:
        say(f"{result}\nWrote {output}.")
