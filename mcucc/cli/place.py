"""The options that say where a model runs."""

from contextlib import AbstractContextManager
from typing import Annotated, TypeAlias

from typer import Option

from mcucc.cli.options import Chosen, option_group
from mcucc.cli.programming import ProbeId, Via, program_board
from mcucc.device.session import Session
from mcucc.driver import place
from mcucc.driver.build import Build
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError

InQemu: TypeAlias = Annotated[bool, Option("--qemu", help="Run the board's firmware in QEMU.")]
Port: TypeAlias = Annotated[str | None, Option("--port", metavar="DEVICE", help="The board's serial port.")]
Reflash: TypeAlias = Annotated[bool, Option("--flash", help="Program the board first.")]
KeepState: TypeAlias = Annotated[
    bool, Option("--keep-state/--reset-state", help="Whether a model's state carries over from frame to frame.")
]
Timeout: TypeAlias = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", min=0.1, max=86_400, help="How long a reply may take.")
]


def _where(
    qemu: InQemu = False,
    port: Port = None,
    flash: Reflash = False,
    via: Via = None,
    probe: ProbeId = None,
    timeout: Timeout = None,
) -> Chosen:
    return {"qemu": qemu, "port": port, "flash": flash, "via": via, "probe": probe, "timeout": timeout}


with_place_options = option_group("where", _where)
"""Gives a command the options above, gathered in its parameter `where`. They are the keywords of Place."""


class Place(place.Place):
    """On the command line, a board can also be programmed first."""

    def __init__(
        self,
        options: Options,
        qemu: bool,
        port: str | None,
        flash: bool,
        via: str | None,
        probe: str | None,
        timeout: float | None,
    ) -> None:
        if flash and (qemu or not options.hardware):
            raise UsageError("--flash programs a real board. It needs --board NAME, and does not go with --qemu.")
        if (via or probe) and not flash:
            raise UsageError("--via and --probe say how to program the board, and need --flash.")
        super().__init__(options, qemu, port, timeout)
        self.flash, self.via, self.probe = flash, via, probe

    def connect(self, build: Build) -> AbstractContextManager[Session]:
        if self.flash:
            program_board(build, self.via, self.port, self.probe)
        return super().connect(build)
