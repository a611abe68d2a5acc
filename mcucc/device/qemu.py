"""Runs firmware in QEMU, with its UART on a loopback socket."""

from __future__ import annotations

import ctypes
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mcucc.device.line import SerialLine, open_port
from mcucc.device.watchdog import killed_after
from mcucc.targets.board import Board, Qemu
from mcucc.targets.cpu import CPUS
from mcucc.util.errors import ToolError, UsageError
from mcucc.util.temporary import temporary_folder

START_SECONDS = 120

# Each instruction takes 2^6 ns of emulated time, so that even a 16 MHz timer ticks once for each.
ICOUNT_SHIFT = 6


def machine_of(board: Board) -> Qemu:
    if board.qemu is None:
        raise UsageError(f"QEMU has no machine for {board.name}. `mcucc boards` shows which boards it runs.")
    return board.qemu


def find_qemu(board: Board | None = None) -> str:
    architecture = CPUS[board.cpu if board else "cortex-m4"].architecture
    if program := shutil.which(architecture.qemu):
        return program
    cure = f"Install QEMU (Debian and Ubuntu: apt install {architecture.qemu_package})."
    raise ToolError(f"{architecture.qemu} is not on PATH. {cure}")


def instructions(board: Board, ticks: int) -> int:
    return round(ticks * 1000 / (machine_of(board).timer_mhz << ICOUNT_SHIFT))


@contextmanager
def start_qemu(board: Board, image: bytes, external: bytes = b"") -> Iterator[str]:
    """Yields the URL of the UART. `image` is the flash's contents, and starts once something connects."""
    machine = machine_of(board)
    command = [find_qemu(board), "-machine", machine.machine, "-display", "none", "-monitor", "none"]
    command += ["-icount", f"shift={ICOUNT_SHIFT}", "-device", f"loader,file=flash.bin,addr={board.flash_origin:#x}"]
    command += ["-serial", "null"] * machine.serial
    command += ["-serial", "tcp:127.0.0.1:0,server=on,wait=on,nodelay=on", *machine.options]
    with temporary_folder() as folder:
        (folder / "flash.bin").write_bytes(image)
        if external and board.external_flash:
            (folder / "external.bin").write_bytes(external)
            command += ["-device", f"loader,file=external.bin,addr={board.external_flash.origin:#x},force-raw=on"]
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=_die_with_parent()
        ) as process:
            try:
                yield f"socket://127.0.0.1:{_announced_port(process)}"
            finally:
                process.kill()


@contextmanager
def open_qemu(board: Board, image: bytes, external: bytes = b"") -> Iterator[SerialLine]:
    with start_qemu(board, image, external) as url, open_port(url, board.uart.baud) as line:
        line.name, line.baud = "QEMU", None
        yield line


def _announced_port(process: subprocess.Popen[bytes]) -> int:
    assert process.stderr
    said = b""
    with killed_after(START_SECONDS, process):
        for line in process.stderr:
            if match := re.search(rb"waiting for connection on: .*127\.0\.0\.1:(\d+)", line):
                return int(match[1])
            said += line
    raise ToolError(f"QEMU did not start: {said.decode(errors='replace').strip() or 'it said nothing.'}")


def _die_with_parent() -> Callable[[], object] | None:
    """On Linux, QEMU ends even if mcucc is killed and cannot stop it."""
    if sys.platform != "linux":
        return None
    prctl, set_parent_death_signal = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(set_parent_death_signal, signal.SIGKILL)
