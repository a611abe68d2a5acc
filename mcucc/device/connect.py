"""The three places where a compiled model can run."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from mcucc.device.line import PortAway, open_port, open_program
from mcucc.device.link import REBUILD, REFLASH
from mcucc.device.ports import only_usb_port
from mcucc.device.qemu import open_qemu
from mcucc.device.session import Session, open_session
from mcucc.targets.board import DEFAULT_BAUD, Board
from mcucc.toolchain.firmware import Firmware, build_host_program
from mcucc.toolchain.harness import ModelCode
from mcucc.util.temporary import temporary_folder

BOARD_PATIENCE = 5.0
PROCESS_PATIENCE = 120.0
"""In seconds. A process on a busy computer can stall for far longer than a board does."""
SLOW_CLOCK_MHZ = 16
"""What a run's time limit assumes where the clock is not known."""
PORT_POLL_SECONDS = 0.1


@contextmanager
def on_host(code: ModelCode, toolchain: str | None = None, patience: float | None = None) -> Iterator[Session]:
    with (
        temporary_folder() as folder,
        open_program(build_host_program(code, folder, toolchain)) as line,
        open_session(line, code, SLOW_CLOCK_MHZ, patience or PROCESS_PATIENCE) as session,
    ):
        yield session


@contextmanager
def in_qemu(code: ModelCode, firmware: Firmware, patience: float | None = None) -> Iterator[Session]:
    with (
        open_qemu(firmware.board, firmware.bin, firmware.external) as line,
        open_session(line, code, SLOW_CLOCK_MHZ, patience or PROCESS_PATIENCE, may_sleep=True) as session,
    ):
        yield session


@contextmanager
def on_port(
    code: ModelCode, board: Board | None, device: str | None, patience: float | None = None
) -> Iterator[Session]:
    """Without `device`, the only USB serial port is taken.

    A USB port vanishes while its board restarts, as after flashing or, on some boards, when the port is opened.
    So until the firmware has answered, the port may be away for as long as a reply may take.
    """
    baud, clock_mhz = (board.uart.baud, board.clock_mhz) if board else (DEFAULT_BAUD, SLOW_CLOCK_MHZ)
    patience = patience or BOARD_PATIENCE
    deadline = time.monotonic() + patience
    while True:
        has_answered = False
        try:
            with (
                open_port(device or only_usb_port(), baud) as line,
                open_session(line, code, clock_mhz, patience, cure=REFLASH if board else REBUILD) as session,
            ):
                has_answered = True
                yield session
                return
        except PortAway:
            if has_answered or time.monotonic() >= deadline:
                raise
        time.sleep(PORT_POLL_SECONDS)
