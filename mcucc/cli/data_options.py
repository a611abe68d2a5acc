"""The options that say how --data is read."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Option

from mcucc.cli.options import Chosen, Command, option_group
from mcucc.cli.sensor_options import Pixels, Resize
from mcucc.cli.text import say_notes
from mcucc.formats.data.data_file import read_data
from mcucc.formats.data.frames import each_frame, generate_inputs
from mcucc.formats.data.options import DataOptions
from mcucc.ir import Array
from mcucc.ir.program import Program
from mcucc.sensors.options import for_build

RequiredData: TypeAlias = Annotated[
    list[Path],
    Option("--data", metavar="PATH", readable=False, help="An .npz file, or a file or folder for each input."),
]


def _reading(
    frames: Annotated[int | None, Option(metavar="N", min=1, help="How many frames to take.")] = None,
    values: Annotated[
        str | None, Option(metavar="real|stored", help="Whether the data is still to be quantised, or is so already.")
    ] = None,
    label_column: Annotated[
        str | None, Option(metavar="COLUMN", help="A table's column of labels: its heading or number, first or last.")
    ] = None,
    resize: Resize = None,
    pixels: Pixels = None,
) -> Chosen:
    given = {"frames": frames, "values": values, "label_column": label_column, "resize": resize, "pixels": pixels}
    return {key: value for key, value in given.items() if value is not None}


def with_data_options(command: Command) -> Command:
    """Gives a command the options above, gathered in its parameter `reading`. They are the keywords of DataOptions."""

    @functools.wraps(command)
    def sharing(**arguments: Any) -> None:
        command(**{key: for_build(value) if key == "options" else value for key, value in arguments.items()})

    return option_group("reading", _reading)(sharing)


def first_frame(paths: Sequence[Path], program: Program) -> list[Array]:
    """Of these files, or a seeded one if there are none."""
    if not paths:
        return next(each_frame(generate_inputs(program.inputs, 1)))
    data = read_data(paths, program, DataOptions(frames=1))
    say_notes(*data.notes)
    return next(iter(data)).inputs
