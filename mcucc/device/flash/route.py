"""What every way of programming a board has in common."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mcucc.device.watchdog import killed_after
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress

TOOL_SECONDS = 600


class NotFound(Exception):
    """Says what a route looked for, or why it could not look."""


class ToolFailed(ToolError):
    def __init__(self, tool: str, cure: str, output: str) -> None:
        last_lines = [line for line in output.splitlines() if line.strip()][-6:]
        super().__init__("\n  ".join([f"{tool} failed. {cure} It said:", *last_lines]))
        self.output = output


@dataclass(frozen=True)
class Probe:
    """One attached board, as a route sees it."""

    id: str
    """What `--probe` takes."""
    description: str
    serial_number: str = ""
    """Of its USB device, which the board's serial port shares."""


@dataclass(frozen=True)
class Selection:
    """What the user said about which board to take."""

    port: str | None = None
    probe: str | None = None


@dataclass(frozen=True)
class Route:
    """One way of programming a board, which `--via` names."""

    name: str
    find: Callable[[Board, Selection], list[Probe]]
    """Raises NotFound rather than return nothing."""
    program: Callable[[Firmware, Probe, OnProgress], None]
    reads_back: bool


def locked_chip(board: Board) -> ToolError:
    """Unlocking erases the chip, so mcucc leaves that to the user."""
    command = board.programming.unlock_command
    cure = f"`{command}`" if command else "its maker's programming tool"
    return ToolError(
        f"The chip on {board.name} has its debug port locked, as some are from the factory. Nothing was written. "
        f"Unlock it with {cure}, which erases everything on it, and flash again."
    )


def run_tool(command: Sequence[str], folder: Path, report: OnProgress, cure: str, seconds: int = TOOL_SECONDS) -> None:
    """Runs a programming tool, and passes on the percentages that it prints. Raises ToolFailed if it fails."""
    said = b""
    report(0, None)
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
    ) as process:
        assert process.stdout
        try:
            with killed_after(seconds, process):
                while more := process.stdout.read(4096):
                    said = (said + more)[-4096:]
                    if percentages := re.findall(rb"(\d+)\.\d+%", more):
                        report(int(percentages[-1]), 100)
                process.wait()
        finally:
            process.kill()
    if process.returncode:
        raise ToolFailed(Path(command[0]).name, cure, said.decode(errors="replace"))
