"""What every way of programming a board has in common."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

from mcucc.device.watchdog import killed_after
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress

TOOL_SECONDS = 600


class NotFound(Exception):
    """Says what a route looked for, or why it could not look."""


@dataclass(frozen=True)
class Probe:
    """One attached board, as a route sees it."""

    id: str
    """What `--probe` takes."""
    description: str
    serial_number: str = ""
    """Of its USB device, which the board's serial port shares."""


@dataclass(frozen=True)
class Wish:
    """What the user said about which board to take."""

    port: str | None = None
    probe: str | None = None


@dataclass(frozen=True)
class Route:
    name: str
    find: Callable[[Board, Wish], list[Probe]]
    """Raises NotFound rather than return nothing."""
    program: Callable[[Firmware, Probe, OnProgress], None]
    reads_back: bool


def serial_number_of(port: str | None) -> str | None:
    real = Path(port).resolve() if port else None
    return next((each.serial_number for each in list_ports.comports() if Path(each.device).resolve() == real), None)


def run_tool(command: Sequence[str], folder: Path, report: OnProgress, cure: str) -> None:
    """Runs a programming tool, and passes on the percentages that it prints."""
    said = b""
    report(0, None)
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
    ) as process:
        assert process.stdout
        try:
            with killed_after(TOOL_SECONDS, process):
                while more := process.stdout.read(4096):
                    said = (said + more)[-4096:]
                    if percentages := re.findall(rb"(\d+)\.\d+%", more):
                        report(int(percentages[-1]), 100)
                process.wait()
        finally:
            process.kill()
    if process.returncode:
        last_lines = [line for line in said.decode(errors="replace").splitlines() if line.strip()][-6:]
        raise ToolError("\n  ".join([f"{Path(command[0]).name} failed. {cure} It said:", *last_lines]))
