"""Programs a board, for `flash` and for `--flash`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer
from typer import Option

from mcucc.cli.text import say
from mcucc.driver.build import Build
from mcucc.ir import Array
from mcucc.util.errors import UsageError
from mcucc.util.progress import progress

if TYPE_CHECKING:
    from mcucc.device.flash import Probe

Via: TypeAlias = Annotated[
    str | None,
    Option("--via", metavar="TOOL", help="Program with pyocd, openocd, drive, stm32flash, arduino-cli or pio."),
]
ProbeId: TypeAlias = Annotated[
    str | None, Option("--probe", metavar="ID", help="Which board to program: its probe's serial number, or its drive.")
]


def program_board(
    build: Build, via: str | None, port: str | None, probe_id: str | None, demo_inputs: Sequence[Array] | None = None
) -> bool:
    """Returns whether the flash was read back."""
    from mcucc.device.flash import Selection, find_board, refuse_to_guess

    assert build.options.hardware
    if build.options.hardware.kit:
        if probe_id:
            raise UsageError("This board is programmed through its serial port. Choose it with --port, not --probe.")
        _hand_over(build, via, port)
        return False
    if build.program.external_arrays and (via := via or "openocd").lower() != "openocd":
        raise UsageError("Only --via openocd can program external flash, with a script that declares it as a bank.")
    ask = _ask if sys.stdin.isatty() else refuse_to_guess
    route, probe = find_board(build.options.hardware, via, Selection(port, probe_id), ask)
    firmware = build.firmware or build.make_firmware(demo_inputs)
    say(firmware.usage, to_error=True)
    with progress(f"Programming with {route.name}") as report:
        route.program(firmware, probe, report)
    checked = "and read them back" if route.reads_back else "which cannot read them back"
    say(
        f"Wrote {firmware.flash_bytes + len(firmware.external):,} bytes to {probe.id} via {route.name}, {checked}.",
        to_error=True,
    )
    return route.reads_back


def _hand_over(build: Build, via: str | None, port: str | None) -> None:
    from mcucc.device.kits import find_uploader, upload

    tool = find_uploader(build.options, via)
    with progress(f"Building and programming with {tool}") as report:
        upload(build.program, build.options, tool, port, report)
    say(f"{tool} has built the harness example and put it on the board.", to_error=True)


def _ask(probes: Sequence[Probe]) -> Probe:
    say("Several boards are attached:", to_error=True)
    by_number = dict(enumerate(probes, 1))
    for number, probe in by_number.items():
        say(f"  {number}. {probe.id} ({probe.description})", to_error=True)
    while not (chosen := by_number.get(typer.prompt("Which one is to be programmed", type=int, err=True))):
        pass
    return chosen
