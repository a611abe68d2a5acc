"""What a linked program puts in a board's flash, and the file formats that carry it there."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from mcucc.targets.board import Board
from mcucc.util.errors import UsageError

ERASED = b"\xff"
RP2040_UF2_FAMILY = 0xE48BFF56
RP2040_LOADER_BYTES = 252
"""The second-stage loader at the start of flash, which its CRC follows."""

UF2_PAGE_BYTES = 256
UF2_BLOCK = struct.Struct("<8I476sI")
UF2_START, UF2_END, UF2_HAS_FAMILY = (0x0A324655, 0x9E5D5157), 0x0AB16F30, 0x2000


@dataclass(frozen=True)
class Image:
    elf: bytes
    flash: bytes
    """From the flash's origin."""
    static_bytes: int
    """Of all RAMs."""
    external: bytes
    """From the external flash's origin."""


def read_image(elf: bytes, board: Board) -> Image:
    """Takes every section that has contents, at its load address. An RP2040's loader gets its CRC."""
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    file = ELFFile(io.BytesIO(elf))
    sections = [each for each in file.iter_sections() if each["sh_flags"] & SH_FLAGS.SHF_ALLOC and each["sh_size"]]
    flash, external, start_in_elf = bytearray(), bytearray(), 0
    for section in (each for each in sections if each["sh_type"] != "SHT_NOBITS"):
        segment = next(each for each in file.iter_segments("PT_LOAD") if each.section_in_segment(section))
        address = segment["p_paddr"] + section["sh_offset"] - segment["p_offset"]
        if board.external_flash and 0 <= (offset := address - board.external_flash.origin) < board.external_flash.size:
            external = external.ljust(offset, ERASED)
            external[offset : offset + section["sh_size"]] = section.data()
            continue
        # A model that is too large pushes sections past the flash's end, and is refused later with its figures.
        if not 0 <= (offset := address - board.flash_origin) <= board.flash_bytes + len(elf):
            raise UsageError(f"The linker script loads {section.name} at {address:#x}, outside {board.name}'s flash.")
        flash = flash.ljust(offset, ERASED)
        flash[offset : offset + section["sh_size"]] = section.data()
        start_in_elf = start_in_elf if offset else section["sh_offset"]
    if board.support and board.support.uf2_family == RP2040_UF2_FAMILY and file.get_section_by_name(".boot2"):
        crc, at = struct.pack("<I", _crc32_mpeg2(flash[:RP2040_LOADER_BYTES])), start_in_elf + RP2040_LOADER_BYTES
        flash[RP2040_LOADER_BYTES : RP2040_LOADER_BYTES + len(crc)] = crc
        elf = elf[:at] + crc + elf[at + len(crc) :]
    static_bytes = sum(each["sh_size"] for each in sections if each["sh_flags"] & SH_FLAGS.SHF_WRITE)
    return Image(elf, bytes(flash), static_bytes, bytes(external))


def _crc32_mpeg2(data: bytearray) -> int:
    """It is zlib's CRC with the bits of every number in the other order, and without the last inversion."""

    def mirrored(number: int, bits: int) -> int:
        return int(f"{number:0{bits}b}"[::-1], 2)

    return mirrored(zlib.crc32(bytes(mirrored(byte, 8) for byte in data)) ^ 0xFFFFFFFF, 32)


def as_hex(contents: Mapping[int, bytes]) -> bytes:
    """`contents` are by their address."""
    from intelhex import IntelHex

    image, text = IntelHex(), io.StringIO()
    for origin, part in contents.items():
        image.frombytes(part, origin)
    image.write_hex_file(text)
    return text.getvalue().encode()


def as_uf2(flash: bytes, origin: int, family: int) -> bytes:
    offsets = range(0, len(flash), UF2_PAGE_BYTES)

    def block(number: int, offset: int) -> bytes:
        page = flash[offset : offset + UF2_PAGE_BYTES].ljust(UF2_PAGE_BYTES, ERASED)
        fields = UF2_HAS_FAMILY, origin + offset, len(page), number, len(offsets), family
        return UF2_BLOCK.pack(*UF2_START, *fields, page, UF2_END)

    return b"".join(block(number, offset) for number, offset in enumerate(offsets))
