"""Requests and replies over a line that may lose, repeat or damage bytes.

A request is sent again until its reply arrives. The harness knows a repeat by its sequence number, and then repeats
the reply without doing the work again.
"""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable

from mcucc.device.frames import CHUNK_BYTES, VERSION, Decoder, Frame, Reply, Request
from mcucc.device.line import Line
from mcucc.util.errors import ToolError

FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 1.0
RETRY_GROWTH = 1.5
ATTEMPTS_AT_ONE_SIZE = 2
CHUNKS_BEFORE_GROWING = 64
MIN_CHUNK_BYTES = 8
BITS_PER_BYTE = 10
TEXT = bytes([*b"\t\r\n", *range(0x20, 0x7F)])

REFLASH = "add --flash"
REBUILD = "program it with the files that `mcucc build --harness` writes for the same options"


class Link:
    def __init__(self, line: Line, cure: str = REFLASH) -> None:
        """`cure` tells the user how to get the right firmware onto the board."""
        self.line, self.cure = line, cure
        self.retries = 0
        self._decoder = Decoder()
        self._sequence = secrets.randbits(16)  # so that a reply left from an earlier session is not taken for ours
        self._has_answered = False
        self._chunk_bytes, self._chunks_at_this_size = CHUNK_BYTES, 0

    def request(self, code: Request, payload: bytes, seconds: float) -> Frame:
        return self._exchange(code, lambda _: payload, seconds)

    def transfer(self, code: Request, payload_for: Callable[[int], bytes], seconds: float) -> tuple[Frame, int]:
        """A request that moves a chunk of a tensor, whose payload is made for a chunk size. Returns the size used too.

        Some USB adapters damage every packet past a certain length, as the J-Link of an nRF52840 DK can past 64 bytes.
        So the size is halved when retries do not help, and tried larger again after a while.
        """

        def shrinking(attempt: int) -> bytes:
            if attempt >= ATTEMPTS_AT_ONE_SIZE:
                self._chunk_bytes, self._chunks_at_this_size = max(self._chunk_bytes // 2, MIN_CHUNK_BYTES), 0
            return payload_for(self._chunk_bytes)

        self._chunks_at_this_size += 1
        if self._chunks_at_this_size > CHUNKS_BEFORE_GROWING:
            self._chunk_bytes, self._chunks_at_this_size = min(self._chunk_bytes * 2, CHUNK_BYTES), 0
        return self._exchange(code, shrinking, seconds), self._chunk_bytes

    def _exchange(self, code: Request, payload_of_attempt: Callable[[int], bytes], seconds: float) -> Frame:
        self._sequence = (self._sequence + 1) & 0xFFFF
        deadline, pause, heard, attempt = time.monotonic() + seconds, FIRST_RETRY_SECONDS, bytearray(), 0
        while True:
            message = Frame(code, self._sequence, payload_of_attempt(attempt)).encode()
            transfer = (len(message) + CHUNK_BYTES) * BITS_PER_BYTE / self.line.baud if self.line.baud else 0.0
            self.line.write(message)
            if reply := self._await_reply(min(time.monotonic() + transfer + pause, deadline), heard):
                return reply
            if time.monotonic() >= deadline:
                raise ToolError(self._why_no_reply(bytes(heard), message, seconds))
            self.retries += 1
            attempt += 1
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
                f"{VERSION}. To replace it, {self.cure}."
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
                f"board runs mcucc's harness (if not, {self.cure}). Then press its reset button."
            )
        if sent in heard:
            return f"{name} echoes what it is sent. Check that it is the board's port, and that TX is not wired to RX."
        if len(heard.translate(None, TEXT)) * 10 > len(heard):
            return (
                f"{name} sends only noise, which is how a wrong baud rate looks. mcucc uses "
                f"{self.line.baud or 'one rate'}: make a board file's `uart.baud` match the firmware's, or {self.cure}."
            )
        return (
            f"{name} prints {heard[:60].decode('ascii', 'replace')!r} but does not answer. It runs other firmware "
            f"({self.cure}), or the wire to its RX pin is missing."
        )
