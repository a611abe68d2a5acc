"""The options that say where a model runs."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from typer import Option

from mcucc.cli.programming import program_board
from mcucc.device.session import Session
from mcucc.driver import place
from mcucc.driver.build import Build
from mcucc.util.errors import UsageError

InQemu: TypeAlias = Annotated[bool, Option("--qemu", help="Run the board's firmware in QEMU.")]
Port: TypeAlias = Annotated[str | None, Option("--port", metavar="DEVICE", help="The board's serial port.")]
Reflash: TypeAlias = Annotated[bool, Option("--flash", help="Program the board first.")]
Timeout: TypeAlias = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", min=0.1, max=86_400, help="How long a reply may take.")
]


@dataclass(frozen=True)
class Place(place.Place):
    """On the command line, a board can also be programmed first."""

    flash: bool = False
    via: str | None = None
    probe: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.flash and (self.qemu or not self.options.hardware):
            raise UsageError("--flash programs a real board. It needs --board NAME, and does not go with --qemu.")
        if (self.via or self.probe) and not self.flash:
            raise UsageError("--via and --probe say how to program the board, and need --flash.")
        super().__post_init__()

    def connect(self, build: Build, timeout: float | None = None) -> AbstractContextManager[Session]:
        if self.flash:
            program_board(build, self.via, self.port, self.probe)
        return super().connect(build, timeout or self.timeout)
