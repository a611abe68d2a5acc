"""Where a model runs: on this computer, in QEMU, or on a board."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import TypeAlias

from mcucc.device import connect
from mcucc.device.host_process import HostProcess
from mcucc.device.qemu import find_qemu, machine_of
from mcucc.device.session import Session
from mcucc.driver.build import Build
from mcucc.driver.on_board import on_board
from mcucc.driver.options import Options
from mcucc.util.errors import UsageError

Engine: TypeAlias = HostProcess | Session
"""A model that is ready to run. Both kinds have `program`, `infer` and `reset_state`."""


class Place:
    def __init__(self, options: Options, qemu: bool = False, port: str | None = None, timeout: float | None = None):
        """A board without `qemu` or `port` is on the only USB serial port. `timeout` is the seconds for a reply."""
        self.options, self.qemu, self.port, self.timeout = options, qemu, port, timeout
        board = self.options.hardware
        if self.qemu and self.port:
            raise UsageError("Say where the board is, with either --qemu or --port DEVICE.")
        if self.qemu and not board:
            raise UsageError("--qemu needs --board NAME.")
        if self.is_host and self.options.cpu != "host":
            raise UsageError(
                f"This computer cannot run code for {self.options.cpu}. Give --board NAME, or --cpu host, "
                "or --port DEVICE for firmware of your own that holds the files of `build --harness`."
            )
        if board and self.qemu:
            machine_of(board)
            find_qemu(board)

    def __str__(self) -> str:
        if self.is_host:
            return "this computer"
        name = board.name if (board := self.options.hardware) else self.options.cpu
        return f"{name} in QEMU" if self.qemu else f"{name} at {self.port}" if self.port else name

    @property
    def is_host(self) -> bool:
        return not (self.options.hardware or self.port)

    def start(self, build: Build) -> AbstractContextManager[Engine]:
        """For running frames as fast as this place can."""
        return HostProcess(build.code, self.options.toolchain) if self.is_host else self.connect(build)

    def connect(self, build: Build) -> AbstractContextManager[Session]:
        """To the harness, which can also time layers and pause between them."""
        if self.is_host:
            return connect.on_host(build.code, self.options.toolchain, self.timeout)
        if self.qemu:
            return connect.in_qemu(build.code, build.firmware or build.make_firmware(), self.timeout)
        return on_board(build, self.port, self.timeout)
