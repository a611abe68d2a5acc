"""Lines that carry bytes to a harness: a serial port, or the pipes of a program on this computer."""

from __future__ import annotations

import errno
import os
import queue
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import serial
from serial.tools import list_ports

from mcucc.util.errors import ToolError, UsageError, VerificationError

POLL_SECONDS = 0.01
WRITE_SECONDS = 30


class PortAway(ToolError):
    """The port is missing, or not yet ours. That is also how a USB port looks while its board restarts."""


class Line(Protocol):
    name: str
    baud: int | None
    """None if bytes take no time to speak of."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Whatever has arrived, after a wait of `POLL_SECONDS` at most."""


class SerialLine:
    def __init__(self, port: serial.Serial, name: str, baud: int | None) -> None:
        self._port = port
        self.name = name
        self.baud = baud

    def write(self, data: bytes) -> None:
        with self._connected():
            self._port.write(data)

    def read(self) -> bytes:
        with self._connected():
            return self._port.read(max(1, self._port.in_waiting))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException:
            raise ToolError(f"{self.name} accepts no more bytes. Unplug the board, and plug it in again.") from None
        except OSError:
            raise PortAway(
                f"{self.name} was disconnected in mid-run. Check the cable and the board's power, and that no "
                "other program reads the port."
            ) from None


@contextmanager
def open_port(device: str, baud: int) -> Iterator[SerialLine]:
    """`device` is a serial port, or one of pyserial's URLs.

    pyserial raises DTR as it opens the port, and many USB boards send nothing until then.
    """
    try:
        port = serial.serial_for_url(device, baud, timeout=POLL_SECONDS, write_timeout=WRITE_SECONDS, exclusive=True)
    except ValueError as error:
        raise UsageError(f"Cannot use the port {device}: {error}.") from None
    except OSError as error:
        raise _why_not_open(device, error) from None
    with port:
        yield SerialLine(port, device, baud)


def _why_not_open(device: str, error: OSError) -> ToolError:
    # On Windows pyserial gives only a text, in which a port that is in use shows as a PermissionError.
    if error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in str(error):
        ports = ", ".join(sorted(port.device for port in list_ports.comports())) or "none"
        return PortAway(f"There is no port {device}. Plug the board in, with a data cable. Ports here: {ports}.")
    if error.errno in (errno.EACCES, errno.EPERM):
        return PortAway(
            f"You have no permission to open {device}. Join the group that owns it "
            "(on Debian and Ubuntu: sudo usermod -aG dialout $USER), and log in again."
        )
    if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return ToolError(f"{device} is busy. Close the serial terminal or other program that has it open.")
    return ToolError(f"Cannot open {device} as a serial port: {error}")


class PipeLine:
    name = "The model's program on this computer"
    baud: int | None = None

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._output = process, process.stdin.fileno(), process.stdout.fileno()
        self._arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # A thread, because only POSIX can read a pipe with a time limit.
        self.reader = threading.Thread(target=self._collect, daemon=True)
        self.reader.start()

    def _collect(self) -> None:
        while data := os.read(self._output, 4096):
            self._arrived.put(data)

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # the next read says why the program has gone
            os.write(self._input, data)

    def read(self) -> bytes:
        with suppress(queue.Empty):
            return self._arrived.get(timeout=POLL_SECONDS)
        if self._process.poll() is not None:
            raise VerificationError(f"{self.name} crashed with status {self._process.returncode}.")
        return b""


@contextmanager
def open_program(path: Path) -> Iterator[PipeLine]:
    try:
        process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise ToolError(f"Cannot run {path}: {error.strerror}. Set TMPDIR to a folder that allows programs.") from None
    with process:
        line = PipeLine(process)
        try:
            yield line
        finally:
            process.kill()
            line.reader.join()
