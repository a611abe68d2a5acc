"""Programs a board through its debug probe, with OpenOCD."""

from __future__ import annotations

import shutil
from pathlib import Path

from serial.tools import list_ports

from mcucc.device.flash.route import NotFound, Probe, Route, Selection, ToolFailed, locked_chip, run_tool
from mcucc.device.ports import is_debug_probe
from mcucc.targets.board import Board
from mcucc.toolchain.firmware import Firmware
from mcucc.util.progress import OnProgress
from mcucc.util.temporary import temporary_folder

LOCKED_NRF52 = "AP lock engaged"
"""What OpenOCD's script for the nRF52 prints."""


def find(board: Board, selection: Selection) -> list[Probe]:
    if not board.programming.openocd_scripts:
        raise NotFound("the board file has no `programming.openocd_scripts`")
    if not shutil.which("openocd"):
        raise NotFound("it is not on PATH")
    if selection.probe and Path(selection.probe).is_dir():
        raise NotFound("--probe names a drive")
    # OpenOCD cannot list probes, but those on boards all bring a serial port.
    probes = {
        port.serial_number: Probe(port.serial_number, port.description, port.serial_number)
        for port in list_ports.comports()
        if port.serial_number and is_debug_probe(port)
    }
    if selection.probe and not any(selection.probe.lower() in number.lower() for number in probes):
        return [Probe(selection.probe, "the probe that was named")]
    if not probes:
        raise NotFound("no ST-LINK, DAPLink or J-Link has a serial port here (--probe SERIAL names another probe)")
    return list(probes.values())


def program(firmware: Firmware, probe: Probe, report: OnProgress) -> None:
    command = ["openocd", *(word for script in firmware.board.programming.openocd_scripts for word in ("-f", script))]
    command += ["-c", f"adapter serial {_tcl_word(probe.id)}"]
    command += ["-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled"]
    command += ["-c", "program firmware.hex verify reset exit"]
    with temporary_folder() as folder:
        (folder / "firmware.hex").write_bytes(firmware.hex)
        try:
            run_tool(command, folder, report, "Check that --board is the attached one, and that no debugger holds it.")
        except ToolFailed as failure:
            raise locked_chip(firmware.board) if LOCKED_NRF52 in failure.output else failure from None


def _tcl_word(text: str) -> str:
    return "".join(letter if letter.isalnum() else f"\\u{ord(letter):04x}" for letter in text)


ROUTE = Route("openocd", find, program, reads_back=True)
