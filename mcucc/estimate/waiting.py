"""Estimates how long a kernel waits for its code and its constants to come from flash."""

from __future__ import annotations

from functools import cached_property

from mcucc.estimate.code_size import kernel_bytes
from mcucc.estimate.measured import measured
from mcucc.ir.cost import CacheUse
from mcucc.ir.step import Step, constants_in
from mcucc.targets.board import FlashTiming
from mcucc.targets.target import Target

SMALL_CACHE = 2048
"""A cache of up to this many bytes loses a kernel's tables and outer loops while its inner loop runs."""
LEAST_CODE_CACHE = 256
"""With less, not even an inner loop stays."""
CODE_BYTES_PER_CYCLE = 2
"""An instruction has 2 or 4 bytes, and most take 1 or 2 cycles."""
EXECUTED_SHARE = 0.45
"""The part of a kernel's estimated code that a typical call runs."""
LOOP_BYTES = 1200
"""A typical inner loop, which competes with the constants for a cache that they share."""


def evicted(share: float, ways: int = 2) -> float:
    """The part of some bytes that is lost between two passes through them. `share` is their size over the cache's.

    A set of the cache that has one line too many loses them all, since it always drops the line that is needed next.
    """
    if share <= 1:
        return 0
    return min(1, (ways + 1) * (share - 1) / share) if ways else 1


def reread_cycles(nbytes: int, flash: FlashTiming) -> float:
    """The waits in a pass through so many bytes of constants, straight after another."""
    return _lost(nbytes, flash) * _data_wait(nbytes, flash)


def kept_bytes(flash: FlashTiming) -> int:
    """The most constants that stay in a cache which they share with code: they leave that one way of each set."""
    ways = flash.cache_ways or flash.shared_cache_bytes // LOOP_BYTES
    return flash.shared_cache_bytes * (ways - 1) // ways if ways else 0


def _lost(nbytes: int, flash: FlashTiming) -> float:
    cache = flash.shared_cache_bytes or flash.data_cache_bytes
    if not flash.shared_cache_bytes or not flash.cache_ways:
        return evicted(nbytes / cache, flash.cache_ways) if cache else 1
    # Of the sets that the constants fill, those that also hold the loop's code have one line too many.
    crowded = flash.cache_ways * max(0, nbytes - kept_bytes(flash)) * LOOP_BYTES / (cache / flash.cache_ways)
    return min(1, evicted(nbytes / cache, flash.cache_ways) + crowded / max(nbytes, 1))


def _data_wait(nbytes: float, flash: FlashTiming) -> float:
    return nbytes / flash.line_bytes * flash.wait_cycles if flash.wait_cycles else 0


def _code_wait(nbytes: float, flash: FlashTiming) -> float:
    """Most lines of code follow the one before. A quarter are reached by a branch."""
    return nbytes / flash.line_bytes * (3 * flash.prefetched_wait_cycles + flash.wait_cycles) / 4


class Waiting:
    def __init__(self, step: Step, target: Target) -> None:
        self.step, self.flash = step, target.flash
        self.data_cache = self.flash.shared_cache_bytes or self.flash.data_cache_bytes
        self.code_cache = self.flash.shared_cache_bytes or self.flash.code_cache_bytes

    def cycles(self, counted: int, part: float) -> float:
        """The waits in a call that does this part of the Step's work, besides those for refilling the cache."""
        if not self.flash.wait_cycles:
            return 0
        rereads = self.step.rereads
        passes = max(1, rereads.passes * part)
        reads = passes * (
            _lost(self._constant_bytes, self.flash) + (rereads.repeats - 1) * _lost(rereads.block_bytes, self.flash)
        )
        waits = _data_wait(reads * self._constant_bytes, self.flash)
        if self.data_cache <= SMALL_CACHE:
            waits += counted * measured(self.step.kernel.name, "misses") * self.flash.wait_cycles
        if self.code_cache < LEAST_CODE_CACHE:
            waits += _code_wait(counted * CODE_BYTES_PER_CYCLE, self.flash)
        return waits

    @property
    def cache_use(self) -> CacheUse:
        if not self.flash.wait_cycles:
            return CacheUse()
        code = min(EXECUTED_SHARE * kernel_bytes(self.step.kernel), CODE_BYTES_PER_CYCLE * self.step.cycles)
        kept = 1 - _lost(self._constant_bytes, self.flash)
        shares = code / max(self.code_cache, 1), self._constant_bytes / max(self.data_cache, 1)
        for_code, for_data = _code_wait(code, self.flash), _data_wait(kept * self._constant_bytes, self.flash)
        share = sum(shares) if self.flash.shared_cache_bytes else max(shares)
        return CacheUse(share, round(for_code + for_data), round(for_code))

    @cached_property
    def _constant_bytes(self) -> int:
        """Without the constant that stands for padding, of which a window reads little."""
        return sum(array.nbytes for array in constants_in(self.step) if getattr(array, "name", "") != "padding")
