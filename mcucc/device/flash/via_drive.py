"""Programs a board by copying the firmware to the USB drive that its probe pretends to be."""

from __future__ import annotations

import glob
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from mcucc.device.flash.route import NotFound, Probe, Route, Wish
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.errors import ToolError
from mcucc.util.progress import OnProgress

MOUNT_POINTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*")
# Every probe's drive has one of these, so that no other disk is taken for one.
MARKERS = ("DETAILS.TXT", "MBED.HTM", "MICROBIT.HTM", "Segger.html")
CHUNK_BYTES = 16384
VERDICT_SECONDS = 5.0


def find(board: Board, wish: Wish) -> list[Probe]:
    if wish.probe and _is_probe_drive(wish.probe):
        return [_probe(wish.probe)]
    if not board.drive_labels:
        raise NotFound("the board file has no `programming.drive_labels`")
    # A second drive with the same label is mounted with a number after it.
    label = re.compile(f"({'|'.join(map(re.escape, board.drive_labels))}) ?[0-9]*")
    mounts = sorted(path for pattern in MOUNT_POINTS for path in glob.glob(pattern))
    if drives := [_probe(path) for path in mounts if label.fullmatch(Path(path).name) and _is_probe_drive(path)]:
        return drives
    raise NotFound(f"no drive named {' or '.join(board.drive_labels)} is mounted (--probe FOLDER names one)")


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
    # ST-LINK takes a binary everywhere, and J-Link and DAPLink a HEX file.
    is_st_link = firmware.board.family.has_stm32_bootloader
    name, image = ("firmware.bin", firmware.bin) if is_st_link else ("firmware.hex", firmware.hex)
    try:
        with Path(probe.id, name).open("wb") as file:
            for offset in range(0, len(image), CHUNK_BYTES):
                report(offset, len(image))
                file.write(image[offset : offset + CHUNK_BYTES])
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise ToolError(f"Cannot write to {probe.id}: {error.strerror}. Plug the board in again.") from None
    report(len(image), len(image))

    # The probe mounts its drive afresh, without the image, and leaves a note only if it failed.
    deadline = time.monotonic() + VERDICT_SECONDS
    while time.monotonic() < deadline and (os.path.exists(Path(probe.id, name)) or not _is_probe_drive(probe.id)):
        time.sleep(0.1)
    if failure := " ".join(_text(Path(probe.id, "FAIL.TXT")).split())[:300]:
        raise ToolError(f"The board refused the firmware: {failure!r}. Check that --board is the attached board.")


ROUTE = Route("drive", find, program, reads_back=False)
