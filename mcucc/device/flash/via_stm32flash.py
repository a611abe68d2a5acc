"""Programs an STM32 over a serial port, through the bootloader in its ROM."""

from __future__ import annotations

import shutil

from mcucc.device.flash.route import NotFound, Probe, Route, Selection, run_tool
from mcucc.device.line import open_port
from mcucc.device.ports import describe_port, device_of, is_st_link
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.progress import OnProgress
from mcucc.util.temporary import temporary_folder

BAUD = 115_200


def find(board: Board, selection: Selection) -> list[Probe]:
    if not board.programming.bootloader_pins:
        raise NotFound("the board file has no `programming.bootloader_pins`")
    if not shutil.which("stm32flash"):
        raise NotFound("it is not on PATH")
    if not selection.port:
        raise NotFound("it needs the bootloader's serial port, as --port")
    port, uart = describe_port(selection.port), board.uart
    if port and is_st_link(port) and uart.tx and uart.rx:
        wired = f"{uart.tx.name}/{uart.rx.name}"
        if wired not in board.programming.bootloader_pins:
            raise NotFound(f"the ST-LINK's port is wired to {wired}. {_where_it_listens(board)}")
    return [Probe(selection.port, "the STM32 bootloader")]


def _where_it_listens(board: Board) -> str:
    return f"The bootloader needs a serial adapter on {' or '.join(board.programming.bootloader_pins)} (TX/RX)."


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    with open_port(probe.id, BAUD):
        pass  # this names a missing, forbidden or busy port better than the tool does
    device = device_of(probe.id)
    # The bootloader wants even parity, which a pseudo-terminal (a bridge to a remote port, say) cannot be set to.
    mode = "8n1" if device.startswith("/dev/pts/") else "8e1"
    origin = f"{firmware.board.flash_origin:#x}"
    command = ["stm32flash", "-b", str(BAUD), "-m", mode, "-f", "-w", "firmware.bin", "-v"]
    command += ["-S", f"{origin}:{len(firmware.bin)}", "-g", origin, "--", device]
    with temporary_folder() as folder:
        (folder / "firmware.bin").write_bytes(firmware.bin)
        cure = f"{_where_it_listens(firmware.board)} To start it, hold BOOT0 high and press reset."
        run_tool(command, folder, report, cure)


ROUTE = Route("stm32flash", find, program, reads_back=True)
