"""Where a model runs: on this computer, in QEMU, or on a board."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass

from mcucc.device import connect
from mcucc.device.qemu import find_qemu, machine_of
from mcucc.device.session import Session
from mcucc.driver.build import Build
from mcucc.driver.on_board import on_board
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Place:
    options: Options
    qemu: bool = False
    port: str | None = None
    """For a board that is not in QEMU, the default is the only USB serial port."""

    def __post_init__(self) -> None:
        board = self.options.hardware
        if self.qemu and self.port:
            raise UsageError("Say where the board is, with either --qemu or --port DEVICE.")
        if not board and (self.qemu or self.port and self.options.cpu == "host"):
            raise UsageError("--qemu and --port need --board NAME.")
        if self.is_host and self.options.cpu != "host":
            raise UsageError(
                f"This computer cannot run code for {self.options.cpu}. Give --board NAME, or --cpu host, "
                "or --port DEVICE for firmware of your own that holds the files of `build --harness`."
            )
        if board and self.qemu:
            machine_of(board)
            find_qemu()

    def __str__(self) -> str:
        if self.is_host:
            return "this computer"
        name = board.name if (board := self.options.hardware) else self.options.cpu
        return f"{name} in QEMU" if self.qemu else f"{name} at {self.port}" if self.port else name

    @property
    def is_host(self) -> bool:
        return not (self.options.hardware or self.port)

    def connect(self, build: Build, timeout: float | None = None) -> AbstractContextManager[Session]:
        """`timeout` is how many seconds a reply may take."""
        if self.is_host:
            return connect.on_host(build.code, self.options.toolchain, timeout)
        if self.qemu:
            return connect.in_qemu(build.code, build.firmware or build.make_firmware(), timeout)
        return on_board(build, self.port, timeout)
