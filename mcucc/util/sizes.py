"""Sizes in bytes, addresses and counts of cycles, as people type them."""

from __future__ import annotations

import re
from fractions import Fraction

from mcucc.util.errors import UsageError

_SIZE = re.compile(r"(?:0x([0-9a-f]+)|(\d{1,3}(?:[,_]\d{3})+|\d+\.?\d*|\.\d+)\s*(?:([kmg])i?)?(?:b|bytes?)?)")
_CYCLES = re.compile(r"(\d{1,3}(?:[,_]\d{3})+|\d+\.?\d*(?:e\+?\d\d?)?)\s*([km]?)\s*(?:cycles)?")


def parse_size(option: str, text: str) -> int:
    found = _SIZE.fullmatch(text.strip().lower()) if len(text) < 40 else None
    if not found:
        raise UsageError(f"{option} {text!r} is no size. Write it like 24576, 24k, 24KiB, 0.5M or 0x6000.")
    hexadecimal, decimal, unit = found.groups()
    if hexadecimal:
        return int(hexadecimal, 16)
    return int(Fraction(re.sub("[,_]", "", decimal)) * 1024 ** " kmg".index(unit or " "))


def parse_cycles(option: str, text: str) -> int:
    """Here k is 1000."""
    found = _CYCLES.fullmatch(text.strip().lower()) if len(text) < 40 else None
    cycles = int(Fraction(re.sub("[,_]", "", found[1])) * 1000 ** " km".index(found[2] or " ")) if found else 0
    if not cycles:
        raise UsageError(f"{option} {text!r} is no number of cycles. Write it like 100000, 100k or 1.5M.")
    return cycles


def parse_address(option: str, text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise UsageError(f"{option} {text!r} is no address. Write it like 0x08040000.") from None
