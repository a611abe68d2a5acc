"""Programs a board by copying the firmware to the USB drive that its probe or its bootloader pretends to be."""

from __future__ import annotations

import glob
import os
import re
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from mcucc.device.flash.route import NotFound, Probe, Route, Selection
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress

MOUNT_POINTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*")
# Every probe's drive has one of these, so that no other disk is taken for one.
MARKERS = ("DETAILS.TXT", "MBED.HTM", "MICROBIT.HTM", "Segger.html", "INFO_UF2.TXT")
CHUNK_BYTES = 16384
VERDICT_SECONDS = 5.0


def find(board: Board, selection: Selection) -> list[Probe]:
    if selection.probe and os.path.isdir(selection.probe):
        if not _is_probe_drive(selection.probe):
            raise NotFound(f"{selection.probe} is not a board's drive, since it has none of {', '.join(MARKERS)}")
        return [_probe(selection.probe)]
    if not board.programming.drive_labels:
        raise NotFound("the board file has no `programming.drive_labels`")
    # A second drive with the same label is mounted with a number after it.
    label = re.compile(f"({'|'.join(map(re.escape, board.programming.drive_labels))}) ?[0-9]*")
    mounts = sorted(path for pattern in MOUNT_POINTS for path in glob.glob(pattern))
    if drives := [_probe(path) for path in mounts if label.fullmatch(Path(path).name) and _is_probe_drive(path)]:
        return drives
    hint = f"and {selection.probe} is no folder" if selection.probe else "(--probe FOLDER names one)"
    if board.programming.drive_format == "uf2" and not selection.probe:
        hint += ". To make it appear, hold the board's BOOTSEL or BOOT button while you plug it in"
    raise NotFound(f"no drive named {' or '.join(board.programming.drive_labels)} is mounted {hint}")


def _is_probe_drive(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, marker)) for marker in MARKERS)


def _probe(folder: str) -> Probe:
    match = re.search(r"Unique ID: *(\w+)", _text(Path(folder, "DETAILS.TXT")))
    return Probe(folder, "a board's USB drive", match[1] if match else "")


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(encoding="ascii", errors="replace")
    return ""


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    programming = firmware.board.programming
    name, image = f"firmware.{programming.drive_format}", getattr(firmware, programming.drive_format)
    is_bootloader = programming.drive_format == "uf2"
    try:
        with Path(probe.id, name).open("wb") as file:
            for offset in range(0, len(image), CHUNK_BYTES):
                report(offset, len(image))
                file.write(image[offset : offset + CHUNK_BYTES])
            file.flush()
            # A bootloader restarts its chip on the last block, and the drive may be gone before it has confirmed that.
            with suppress(OSError) if is_bootloader else nullcontext():
                os.fsync(file.fileno())
    except OSError as error:
        raise ToolError(f"Cannot write to {probe.id}: {error.strerror}. Plug the board in again.") from None
    report(len(image), len(image))
    if is_bootloader:
        return

    # The probe mounts its drive afresh, without the image, and leaves a note only if it failed.
    deadline = time.monotonic() + VERDICT_SECONDS
    while time.monotonic() < deadline and (os.path.exists(Path(probe.id, name)) or not _is_probe_drive(probe.id)):
        time.sleep(0.1)
    if failure := " ".join(_text(Path(probe.id, "FAIL.TXT")).split())[:300]:
        cure = "Check that --board is the attached board."
        if programming.unlock_command:
            cure += f" If it is locked, as a new chip may be, `{programming.unlock_command}` erases and unlocks it."
        raise ToolError(f"The board refused the firmware: {failure!r}. {cure}")


ROUTE = Route("drive", find, program, reads_back=False)
