"""The options that say how --data is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Option

from mcucc.cli.options import Chosen, option_group
from mcucc.cli.text import say_notes
from mcucc.formats.data.data_file import read_data
from mcucc.formats.data.frames import each_frame, generate_inputs
from mcucc.formats.data.options import DataOptions
from mcucc.ir import Array
from mcucc.ir.program import Program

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
    resize: Annotated[str, Option(metavar="stretch|crop|pad", help="How an image gets the input's size.")] = "stretch",
    pixels: Annotated[
        str | None, Option(metavar="RANGE", help="The values of black and white, like 0..1 or -1..1, or imagenet.")
    ] = None,
) -> Chosen:
    return {"frames": frames, "values": values, "label_column": label_column, "resize": resize, "pixels": pixels}


with_data_options = option_group("reading", _reading)
"""Gives a command the options above, gathered in its parameter `reading`. They are the keywords of DataOptions."""


def first_frame(paths: Sequence[Path], program: Program) -> list[Array]:
    """Of these files, or a seeded one if there are none."""
    if not paths:
        return next(each_frame(generate_inputs(program.inputs, 1)))
    data = read_data(paths, program, DataOptions(frames=1))
    say_notes(*data.notes)
    return next(iter(data)).inputs
