"""The three places where a compiled model can run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from mcucc.device.line import open_port, open_program
from mcucc.device.qemu import open_qemu
from mcucc.device.session import Session, open_session
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware, build_host_program
from mcucc.toolchain.harness import ModelCode
from mcucc.util.temporary import temporary_folder

BOARD_PATIENCE = 5.0
PROCESS_PATIENCE = 120.0
"""In seconds. A process on a busy computer can stall for far longer than a board does."""
PROCESS_MHZ = 16


@contextmanager
def on_host(code: ModelCode, toolchain: str | None = None, patience: float | None = None) -> Iterator[Session]:
    with (
        temporary_folder() as folder,
        open_program(build_host_program(code, folder, toolchain)) as line,
        open_session(line, code, PROCESS_MHZ, patience or PROCESS_PATIENCE) as session,
    ):
        yield session


@contextmanager
def in_qemu(code: ModelCode, firmware: Firmware, patience: float | None = None) -> Iterator[Session]:
    with (
        open_qemu(firmware.board, firmware.bin) as line,
        open_session(line, code, PROCESS_MHZ, patience or PROCESS_PATIENCE, may_sleep=True) as session,
    ):
        yield session


@contextmanager
def on_port(code: ModelCode, board: Board, device: str, patience: float | None = None) -> Iterator[Session]:
    with (
        open_port(device, board.uart.baud) as line,
        open_session(line, code, board.clock_mhz, patience or BOARD_PATIENCE) as session,
    ):
        yield session
