"""Requests and replies over a line that may lose, repeat or damage bytes.

A request is sent again until its reply arrives. The harness knows a repeat by its sequence number, and then repeats
the reply without doing the work again.
"""

from __future__ import annotations

import secrets
import time

from mcucc.device.frames import CHUNK_BYTES, VERSION, Decoder, Frame, Reply, Request
from mcucc.device.line import Line
from mcucc.util.errors import ToolError

FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 1.0
RETRY_GROWTH = 1.5
BITS_PER_BYTE = 10
TEXT = bytes([*b"\t\r\n", *range(0x20, 0x7F)])


class Link:
    def __init__(self, line: Line) -> None:
        self.line = line
        self.retries = 0
        self._decoder = Decoder()
        self._sequence = secrets.randbits(16)  # so that a reply left from an earlier session is not taken for ours
        self._has_answered = False

    def request(self, code: Request, payload: bytes, seconds: float) -> Frame:
        self._sequence = (self._sequence + 1) & 0xFFFF
        message = Frame(code, self._sequence, payload).encode()
        transfer = (len(message) + CHUNK_BYTES) * BITS_PER_BYTE / self.line.baud if self.line.baud else 0.0
        deadline, pause, heard = time.monotonic() + seconds, FIRST_RETRY_SECONDS, bytearray()
        while True:
            self.line.write(message)
            if reply := self._await_reply(min(time.monotonic() + transfer + pause, deadline), heard):
                return reply
            if time.monotonic() >= deadline:
                raise ToolError(self._why_no_reply(bytes(heard), message, seconds))
            self.retries += 1
            pause = min(pause * RETRY_GROWTH, LONGEST_RETRY_SECONDS)

    def _await_reply(self, until: float, heard: bytearray) -> Frame | None:
        while True:
            data = self.line.read()
            heard += data[: max(0, 4096 - len(heard))]
            for frame in self._decoder.feed(data):
                if frame.code >= Reply.OK and frame.sequence == self._sequence:
                    self._check_version(frame)
                    self._has_answered = True
                    return frame
            if time.monotonic() >= until:
                return None

    def _check_version(self, frame: Frame) -> None:
        if frame.version != VERSION:
            raise ToolError(
                f"The firmware on {self.line.name} speaks protocol version {frame.version}, and this mcucc speaks "
                f"{VERSION}. Add --flash to replace it."
            )

    def _why_no_reply(self, heard: bytes, sent: bytes, seconds: float) -> str:
        name = self.line.name
        if self._has_answered:
            return (
                f"{name} stopped answering in mid-run, and stayed so for {seconds:.0f} s. Check the cable and the "
                "power. If the model takes longer than that, raise --timeout."
            )
        if not heard:
            return (
                f"{name} is silent: nothing came in {seconds:.0f} s. Check that it is the board's port, and that the "
                "board runs mcucc's firmware (add --flash). Then press its reset button."
            )
        if sent in heard:
            return f"{name} echoes what it is sent. Check that it is the board's port, and that TX is not wired to RX."
        if len(heard.translate(None, TEXT)) * 10 > len(heard):
            return (
                f"{name} sends only noise, which is how a wrong baud rate looks. The board file says "
                f"{self.line.baud or 'one rate'}: make `uart.baud` match the firmware's, or add --flash."
            )
        return (
            f"{name} prints {heard[:60].decode('ascii', 'replace')!r} but does not answer. It runs other firmware "
            "(add --flash), or the wire to its RX pin is missing."
        )
