"""The options that commands share. Every one that compiles a model takes those of a build."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

from typer import Argument, Option

from mcucc.cli.sensor_options import sensors_chosen
from mcucc.cli.values import parse_custom_op, parse_input_shape
from mcucc.emit.options import Package
from mcucc.targets.cpu import CPUS
from mcucc.util.errors import UsageError

ModelPath: TypeAlias = Annotated[
    Path, Argument(metavar="MODEL", readable=False, help="A model: TFLite, ONNX, Circle, JSON or a C array.")
]
DataFiles: TypeAlias = Annotated[
    list[Path] | None,
    Option("--data", metavar="PATH", readable=False, help="An .npz file, or a file or folder for each input."),
]
AsJson: TypeAlias = Annotated[bool, Option("--json", help="Print JSON.")]
KeptOutput: TypeAlias = Annotated[
    Path | None, Option("-o", "--output", metavar="DIR", help="Also write what `build` would, to this folder.")
]
Command: TypeAlias = Callable[..., None]
Chosen: TypeAlias = dict[str, Any]
"""Keyword arguments for `mcucc.build`. What the user did not give is left out."""


def _chosen(
    cpu: Annotated[str | None, Option("--cpu", metavar="CPU", help=f"One of {', '.join(CPUS)}.")] = None,
    board: Annotated[
        str | None, Option("--board", metavar="NAME", help="One of `mcucc boards`, or a TOML file of your own.")
    ] = None,
    tune: Annotated[
        str | None,
        Option(metavar="BOARD", help="Plan and estimate for this board's clock and flash, with no firmware or budget."),
    ] = None,
    toolchain: Annotated[
        str | None, Option(metavar="gcc|zig", help="The C compiler for firmware. By default GCC, if it is on PATH.")
    ] = None,
    name: Annotated[str, Option("--name", metavar="NAME", help="Begins every file name and symbol.")] = "model",
    optimize: Annotated[str, Option(metavar="speed|ram|flash", help="What to favour.")] = "speed",
    max_ram: Annotated[
        str | None, Option(metavar="SIZE", help="Take the fastest plan within this, counting arena, state and stack.")
    ] = None,
    max_flash: Annotated[str | None, Option(metavar="SIZE", help="Fail if the model needs more flash.")] = None,
    fast_ram: Annotated[
        str | None, Option(metavar="SIZE", help="Keep the arena within this, and put the rest in a second block.")
    ] = None,
    input_shape: Annotated[
        list[str] | None, Option(metavar="NAME=1,49,10", help="Fix an input's shape. May be repeated.")
    ] = None,
    channels_last: Annotated[
        bool, Option("--channels-last", help="Take and give images channels last, where the file has them first.")
    ] = False,
    signature: Annotated[str | None, Option(metavar="KEY", help="Compile this signature.")] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help="Class names, one on each line or as JSON.")
    ] = None,
    stepwise: Annotated[bool, Option("--stepwise", help="Add NAME_step, which runs a layer and returns.")] = False,
    max_step: Annotated[
        str | None, Option(metavar="CYCLES", help="As --stepwise, with no step estimated to take longer than this.")
    ] = None,
    input_rows: Annotated[
        bool, Option("--input-rows", help="Take the first input a row at a time, so that it is never whole in RAM.")
    ] = False,
    module: Annotated[
        str | None, Option(metavar="ADDRESS", help="Also link the model alone for this flash address, for updates.")
    ] = None,
    single_file: Annotated[
        bool, Option("--single-file", help="Write the code as NAME.h, NAME.c and at most one NAME_kernels.S.")
    ] = False,
    self_test: Annotated[
        bool, Option("--self-test", help="Add NAME_self_test, with a built-in input and a reference's output.")
    ] = False,
    harness: Annotated[
        bool, Option("--harness", help="Add the serial harness as source, so that mcucc can talk to your own firmware.")
    ] = False,
    weights_section: Annotated[
        str | None, Option(metavar="SECTION", help="Put the constants in this linker section.")
    ] = None,
    package: Annotated[
        str | None, Option(metavar="KIND", help=f"Add a manifest and an example: {', '.join(get_args(Package))}.")
    ] = None,
    custom_op: Annotated[
        list[str] | None, Option(metavar="NAME=FUNCTION", help="Call your C function for this custom operator.")
    ] = None,
    custom_source: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A C file with such functions, to go with the generated ones.")
    ] = None,
) -> Chosen:
    if cpu is not None and board is not None:
        raise UsageError("Give --board or --cpu, not both: a board has its CPU.")
    values = {
        "cpu": cpu,
        "board": board,
        "tune": tune,
        "toolchain": toolchain,
        "name": name,
        "optimize": optimize,
        "max_ram": max_ram,
        "max_flash": max_flash,
        "fast_ram": fast_ram,
        "input_shapes": dict(map(parse_input_shape, input_shape or ())),
        "channels_last": channels_last,
        "signature": signature,
        "labels": labels,
        "stepwise": stepwise,
        "max_step": max_step,
        "input_rows": input_rows,
        "module": module,
        "single_file": single_file,
        "self_test": self_test,
        "harness": harness,
        "weights_section": weights_section,
        "package": package,
        "custom_ops": dict(map(parse_custom_op, custom_op or ())),
        "custom_sources": custom_source,
    }
    return {key: value for key, value in values.items() if value is not None}


def check_is_no_input(option: str, output: Path | None, *inputs: Path | None) -> None:
    if output and output.exists() and any(each and each.exists() and output.samefile(each) for each in inputs):
        raise UsageError(f"{option} {output} is a file that the command reads. Name another.")


def option_group(name: str, *gathers: Callable[..., Chosen]) -> Callable[[Command], Command]:
    """A decorator that replaces a command's parameter `name` by those of `gathers`, and passes on their results.

    An option that the command has already, from another group, goes to both.
    """
    groups = {gather: inspect.signature(gather).parameters for gather in gathers}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> None:
            chosen: Chosen = {}
            for gather, keys in groups.items():
                chosen |= gather(**{key: arguments[key] for key in keys})
            command(**{name: chosen}, **{key: value for key, value in arguments.items() if key in own})

        own = inspect.signature(command, eval_str=True).parameters
        added = [each for group in groups.values() for key, each in group.items() if key not in own]
        listed = (each for parameter in own.values() for each in (added if parameter.name == name else [parameter]))
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in listed]
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathered

    return decorate


with_build_options = option_group("options", _chosen, sensors_chosen)
