"""The serial ports of this computer, and the USB devices behind them."""

from __future__ import annotations

import os
import sys

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from mcucc.device.line import PortAway
from mcucc.util.errors import UsageError

ST, ST_LINK_PRODUCTS = 0x0483, range(0x3744, 0x3758)
DAPLINK, SEGGER = 0x0D28, 0x1366


def device_of(port: str) -> str:
    """The port's own name, without links. On Windows, looking a port up as a path opens it, which can stall."""
    return port.upper().removeprefix("\\\\.\\") if sys.platform == "win32" else os.path.realpath(port)


def describe_port(port: str | None) -> ListPortInfo | None:
    device = port and device_of(port)
    return next((each for each in list_ports.comports() if each.device == device), None) if device else None


def only_usb_port() -> str:
    """A computer's own serial ports are always there, so only those on USB count."""
    ports = [port for port in list_ports.comports() if port.vid is not None]
    if not ports:
        raise PortAway("There is no USB serial port. Plug the board in with a data cable, or give --port DEVICE.")
    if ports[1:]:
        lines = sorted(f"--port {port.device}  ({port.description})" for port in ports)
        raise UsageError("\n  ".join(["There are several USB serial ports. Say which is the board's:", *lines]))
    return ports[0].device


def is_st_link(port: ListPortInfo) -> bool:
    return port.vid == ST and port.pid in ST_LINK_PRODUCTS


def is_debug_probe(port: ListPortInfo) -> bool:
    return is_st_link(port) or port.vid in (DAPLINK, SEGGER)
