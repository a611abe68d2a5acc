"""Estimates how long a kernel waits for its code and its constants to come from flash."""

from __future__ import annotations

from functools import cached_property

from mcucc.estimate.code_size import kernel_bytes
from mcucc.estimate.measured import measured
from mcucc.ir.cost import CacheUse
from mcucc.ir.step import Step, constants_in
from mcucc.targets.target import Target

SMALL_CACHE = 2048
"""A cache of up to this many bytes loses a kernel's tables and outer loops while its inner loop runs."""
LEAST_CODE_CACHE = 256
"""With less, not even an inner loop stays."""
CODE_BYTES_PER_CYCLE = 2
"""An instruction has 2 or 4 bytes, and most take 1 or 2 cycles."""
EXECUTED_SHARE = 0.6
"""The part of a kernel's estimated code that a typical call runs."""
LOOP_BYTES = 700
"""A typical inner loop, which competes with the constants for a cache that they share."""


def evicted(share: float, ways: int = 2) -> float:
    """The part of some bytes that is lost between two passes through them. `share` is their size over the cache's.

    A set of the cache that has one line too many loses them all, since it always drops the line that is needed next.
    """
    if share <= 1:
        return 0
    return min(1, (ways + 1) * (share - 1) / share) if ways else 1


class Waiting:
    def __init__(self, step: Step, target: Target) -> None:
        self.step, self.flash = step, target.flash
        self.data_cache = self.flash.shared_cache_bytes or self.flash.data_cache_bytes
        self.code_cache = self.flash.shared_cache_bytes or self.flash.code_cache_bytes
        self.line_bytes = self.flash.line_bytes or 4

    def cycles(self, counted: int, part: float) -> float:
        """The waits in a call that does this part of the Step's work, besides those for refilling the cache."""
        if not self.flash.wait_cycles:
            return 0
        rereads = self.step.rereads
        passes = max(1, rereads.passes * part)
        reads = passes * (self._lost(self._constant_bytes) + (rereads.repeats - 1) * self._lost(rereads.block_bytes))
        waits = self._data_wait(reads * self._constant_bytes)
        if self.data_cache <= SMALL_CACHE:
            waits += counted * measured(self.step.kernel.name, "misses") * self.flash.wait_cycles
        if self.code_cache < LEAST_CODE_CACHE:
            waits += self._code_wait(counted * CODE_BYTES_PER_CYCLE)
        return waits

    @property
    def cache_use(self) -> CacheUse:
        if not self.flash.wait_cycles:
            return CacheUse()
        code, kept = EXECUTED_SHARE * kernel_bytes(self.step.kernel), 1 - self._lost(self._constant_bytes)
        shares = code / max(self.code_cache, 1), self._constant_bytes / max(self.data_cache, 1)
        refill = self._code_wait(code) + self._data_wait(kept * self._constant_bytes)
        return CacheUse(sum(shares) if self.flash.shared_cache_bytes else max(shares), round(refill))

    @cached_property
    def _constant_bytes(self) -> int:
        """Without the constant that stands for padding, of which a window reads little."""
        return sum(array.nbytes for array in constants_in(self.step) if getattr(array, "name", "") != "padding")

    def _lost(self, nbytes: int) -> float:
        rival = LOOP_BYTES if self.flash.shared_cache_bytes else 0
        return evicted((nbytes + rival) / self.data_cache, self.flash.cache_ways) if self.data_cache else 1

    def _data_wait(self, nbytes: float) -> float:
        return nbytes / self.line_bytes * self.flash.wait_cycles

    def _code_wait(self, nbytes: float) -> float:
        """Most lines of code follow the one before. A quarter are reached by a branch."""
        return nbytes / self.line_bytes * (3 * self.flash.prefetched_wait_cycles + self.flash.wait_cycles) / 4
