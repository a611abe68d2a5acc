"""Programs a board through its debug probe, with OpenOCD."""

from __future__ import annotations

import shutil
from pathlib import Path

from serial.tools import list_ports

from mcucc.device.flash.route import NotFound, Probe, Route, Wish, run_tool
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.progress import OnProgress
from mcucc.util.temporary import temporary_folder

# OpenOCD cannot list probes, but those on boards all bring a serial port. These are ST-LINK's USB product IDs.
ST, ST_LINKS = 0x0483, range(0x3744, 0x3758)
DAPLINK, SEGGER = 0x0D28, 0x1366


def find(board: Board, wish: Wish) -> list[Probe]:
    if not board.openocd_scripts:
        raise NotFound("the board file has no `programming.openocd_scripts`")
    if not shutil.which("openocd"):
        raise NotFound("it is not on PATH")
    if wish.probe and Path(wish.probe).is_dir():
        raise NotFound("--probe names a drive")
    probes = {
        port.serial_number: Probe(port.serial_number, port.description, port.serial_number)
        for port in list_ports.comports()
        if port.serial_number and (port.vid in (DAPLINK, SEGGER) or port.vid == ST and port.pid in ST_LINKS)
    }
    if wish.probe and not any(wish.probe.lower() in number.lower() for number in probes):
        return [Probe(wish.probe, "the probe that was named")]
    if not probes:
        raise NotFound("no ST-LINK, DAPLink or J-Link has a serial port here (--probe SERIAL names another probe)")
    return list(probes.values())


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    command = ["openocd", *(word for script in firmware.board.openocd_scripts for word in ("-f", script))]
    command += ["-c", f"adapter serial {_tcl_word(probe.id)}"]
    command += ["-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled"]
    command += ["-c", "program firmware.hex verify reset exit"]
    with temporary_folder() as folder:
        (folder / "firmware.hex").write_bytes(firmware.hex)
        run_tool(command, folder, report, "Check that --board is the attached board, and that no debugger holds it.")


def _tcl_word(text: str) -> str:
    return "".join(letter if letter.isalnum() else f"\\u{ord(letter):04x}" for letter in text)


ROUTE = Route("openocd", find, program, reads_back=True)
