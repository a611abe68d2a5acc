"""What a Step says about its use of flash, from which the time that it waits is estimated."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Rereads:
    """How often a kernel reads its constants. By default that is once in each call."""

    passes: float = 1
    """How often a call over all rows goes through all of them."""
    block_bytes: int = 0
    repeats: float = 1
    """In each pass, it reads `block_bytes` this many times before it moves on."""


@dataclass(frozen=True)
class CacheUse:
    """What a Step keeps in a cache of flash from one call to the next, if no other Step runs in between."""

    share: float = 0
    """Its bytes, divided by the cache's."""
    refill_cycles: int = 0
    """The wait for all of them."""
    code_cycles: int = 0
    """The part of that wait which is for code. Other Steps with the same kernel can spare it that."""
