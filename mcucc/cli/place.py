"""The options that say where a model runs, and how it gets there."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer
from typer import Option

from mcucc.api import Build
from mcucc.cli.text import say
from mcucc.errors import UsageError
from mcucc.graph import Array
from mcucc.options import Options
from mcucc.progress import Report

if TYPE_CHECKING:
    from mcucc.device.flash import Probe, Route
    from mcucc.device.session import Session

InQemu: TypeAlias = Annotated[bool, Option("--qemu", help="Run the board's firmware in QEMU.")]
Port: TypeAlias = Annotated[str | None, Option("--port", metavar="DEVICE", help="The board's serial port.")]
Reflash: TypeAlias = Annotated[bool, Option("--flash", help="Program the board first.")]
Via: TypeAlias = Annotated[
    str | None, Option("--via", metavar="TOOL", help="Program with pyocd, openocd, drive or stm32flash.")
]
ProbeId: TypeAlias = Annotated[
    str | None, Option("--probe", metavar="ID", help="Which board to program: its probe's serial number, or its drive.")
]
Timeout: TypeAlias = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", min=0.1, max=86_400, help="How long a reply may take.")
]
DataFiles: TypeAlias = Annotated[
    list[Path] | None,
    Option("--data", metavar="FILE", readable=False, help="An .npz file, or a .npy, .bin or .csv for each input."),
]
AsJson: TypeAlias = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Place:
    options: Options
    qemu: bool
    port: str | None
    flash: bool
    via: str | None
    probe: str | None
    timeout: float | None

    def __post_init__(self) -> None:
        if not self.options.hardware and (self.qemu or self.port):
            raise UsageError("--qemu and --port need --board NAME.")
        if self.options.hardware and self.qemu == bool(self.port):
            raise UsageError("Say where the board is, with either --qemu or --port DEVICE.")
        if self.flash and not self.port:
            raise UsageError("--flash programs a real board, and needs --port DEVICE.")
        if (self.via or self.probe) and not self.flash:
            raise UsageError("--via and --probe say how to program the board, and need --flash.")
        if self.options.hardware and self.qemu:
            from mcucc.device.qemu import find_qemu, machine_of

            machine_of(self.options.hardware)
            find_qemu()

    def __str__(self) -> str:
        if board := self.options.hardware:
            return f"{board.name} in QEMU" if self.qemu else f"{board.name} at {self.port}"
        return "this computer"

    def connect(self, build: Build) -> AbstractContextManager[Session]:
        from mcucc.device import connect

        if not (board := self.options.hardware):
            return connect.on_host(build.code, self.options.toolchain, self.timeout)
        if not self.port:
            return connect.in_qemu(build.code, build.make_firmware(), self.timeout)
        if self.flash:
            program_board(build, self.via, self.port, self.probe)
        return connect.on_port(build.code, board, self.port, self.timeout)


def program_board(
    build: Build, via: str | None, port: str | None, probe_id: str | None, demo_inputs: Sequence[Array] | None = None
) -> Route:
    from mcucc.device.flash import Wish, find_board, refuse_to_guess

    assert build.options.hardware
    ask = _ask if sys.stdin.isatty() else refuse_to_guess
    route, probe = find_board(build.options.hardware, via, Wish(port, probe_id), ask)
    firmware = build.make_firmware(demo_inputs)
    say(firmware.usage, to_error=True)
    with progress(f"Programming with {route.name}") as report:
        route.program(firmware, probe, report)
    checked = "and read them back" if route.reads_back else "which cannot read them back"
    say(f"Wrote {firmware.flash_bytes:,} bytes to {probe.id} via {route.name}, {checked}.", to_error=True)
    return route


def _ask(probes: Sequence[Probe]) -> Probe:
    say("Several boards are attached:", to_error=True)
    by_number = dict(enumerate(probes, 1))
    for number, probe in by_number.items():
        say(f"  {number}. {probe.id} ({probe.description})", to_error=True)
    while not (chosen := by_number.get(typer.prompt("Which one is to be programmed", type=int, err=True))):
        pass
    return chosen


@contextmanager
def progress(task: str) -> Iterator[Report]:
    """A bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        identity = bar.add_task(task, total=None)
        yield lambda done, total: bar.update(identity, completed=done, total=total)


def say_notes(*notes: str) -> None:
    for note in notes:
        say(f"note: {note}", to_error=True)
