"""Programs an STM32 over a serial port, through the bootloader in its ROM."""

from __future__ import annotations

import os
import shutil

from mcucc.device.flash.route import NotFound, Probe, Route, Wish, run_tool
from mcucc.device.line import open_port
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.progress import OnProgress
from mcucc.util.temporary import temporary_folder

BAUD = 115_200


def find(board: Board, wish: Wish) -> list[Probe]:
    if not board.family.has_stm32_bootloader:
        raise NotFound("the chip has no STM32 bootloader")
    if not shutil.which("stm32flash"):
        raise NotFound("it is not on PATH")
    if not wish.port:
        raise NotFound("it needs the bootloader's serial port, as --port")
    return [Probe(wish.port, "the STM32 bootloader")]


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    with open_port(probe.id, BAUD):
        pass  # this names a missing, forbidden or busy port better than the tool does
    device = os.path.realpath(probe.id) if os.path.exists(probe.id) else probe.id
    # The bootloader wants even parity, which a pseudo-terminal (a bridge to a remote port, say) cannot be set to.
    mode = "8n1" if device.startswith("/dev/pts/") else "8e1"
    origin = f"{firmware.board.flash_origin:#x}"
    command = ["stm32flash", "-b", str(BAUD), "-m", mode, "-f", "-w", "firmware.bin", "-v"]
    command += ["-S", f"{origin}:{len(firmware.bin)}", "-g", origin, "--", device]
    with temporary_folder() as folder:
        (folder / "firmware.bin").write_bytes(firmware.bin)
        run_tool(command, folder, report, "Start the bootloader first: hold BOOT0 high, and press reset.")


ROUTE = Route("stm32flash", find, program, reads_back=True)
