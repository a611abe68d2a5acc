"""Frames on the serial line. docs/reference/protocol.md describes them."""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

VERSION = 1
CHUNK_BYTES = 256
"""The most tensor data in one frame."""

END, ESCAPE = b"\xc0", b"\xdb"
ESCAPED_END, ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
HEADER = struct.Struct("<BBH")
CHECKSUM = struct.Struct("<I")
MAX_LINE_BYTES = 1024
"""More than the longest frame, escapes included."""


class Request(IntEnum):
    HELLO = 1
    RESET_STATE = 2
    WRITE = 3
    RUN = 4
    READ = 5
    GOODBYE = 6


class Reply(IntEnum):
    OK = 0x80
    PAUSED = 0x81
    FAULT = 0x82
    NO_SESSION = 0x83
    REFUSED = 0x84


@dataclass(frozen=True)
class Frame:
    code: int
    sequence: int
    payload: bytes = b""
    version: int = VERSION

    def encode(self) -> bytes:
        body = HEADER.pack(self.version, self.code, self.sequence) + self.payload
        body += CHECKSUM.pack(zlib.crc32(body))
        return END + body.replace(ESCAPE, ESCAPED_ESCAPE).replace(END, ESCAPED_END) + END


class Decoder:
    """Picks the undamaged frames out of a stream of bytes."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Frame]:
        *pieces, unfinished = (self._unfinished + data).split(END)
        self._unfinished = unfinished[-MAX_LINE_BYTES:]
        return [frame for piece in pieces if (frame := _decode(piece))]


def _decode(piece: bytes) -> Frame | None:
    piece = piece.replace(ESCAPED_END, END).replace(ESCAPED_ESCAPE, ESCAPE)
    body, checksum = piece[: -CHECKSUM.size], piece[-CHECKSUM.size :]
    if len(body) < HEADER.size or checksum != CHECKSUM.pack(zlib.crc32(body)):
        return None
    version, code, sequence = HEADER.unpack_from(body)
    return Frame(code, sequence, body[HEADER.size :], version)
