"""The options that say where a model runs."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeAlias

from typer import Option

from mcucc.cli.programming import program_board
from mcucc.driver.build import Build
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError

if TYPE_CHECKING:
    from mcucc.device.session import Session

InQemu: TypeAlias = Annotated[bool, Option("--qemu", help="Run the board's firmware in QEMU.")]
Port: TypeAlias = Annotated[str | None, Option("--port", metavar="DEVICE", help="The board's serial port.")]
Reflash: TypeAlias = Annotated[bool, Option("--flash", help="Program the board first.")]
Timeout: TypeAlias = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", min=0.1, max=86_400, help="How long a reply may take.")
]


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
            return connect.in_qemu(build.code, build.firmware or build.make_firmware(), self.timeout)
        if self.flash:
            program_board(build, self.via, self.port, self.probe)
        return connect.on_port(build.code, board, self.port, self.timeout)
