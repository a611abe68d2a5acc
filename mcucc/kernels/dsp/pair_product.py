"""The matrix product that pointwise and general convolutions share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from mcucc.ir.step import Field, Kernel
from mcucc.kernels.dsp.matrix import Matrix
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES

UNROLLED = 16
STEP_BYTES = 8
STACK = 80
# A block's multipliers and divisors, and its last word of weights.
_UNREAD = 36


@dataclass(frozen=True)
class PairProduct:
    matrix: Matrix

    @property
    def steps(self) -> int:
        return len(self.matrix.filters[0]) // 2

    @property
    def is_short(self) -> bool:
        """Short filters get a kernel of their own length, since entering a loop would be much of their cost."""
        loop_bytes = self.steps * (50 if self.matrix.paired else 58) + 32 * self.matrix.scaling.cycles + 88
        return self.steps <= UNROLLED and loop_bytes <= MOST_LOOP_BYTES

    @property
    def kernel(self) -> Kernel:
        variant = "_".join([f"depth{2 * self.steps}"] * self.is_short + self.matrix.traits)
        return Kernel("dsp/pair_product", variant, {**self.matrix.bindings, "steps": self.steps * self.is_short})

    def fields(self, advance: int) -> dict[str, Field]:
        words = self.matrix.scaled_words()
        walk = {"advance": advance, "length": STEP_BYTES * self.steps, "skipped": -(self.steps - 1) % UNROLLED}
        return self.matrix.fields(words, words[0].nbytes, _UNREAD, **walk)

    @cached_property
    def pair_cycles(self) -> int:
        paired = self.matrix.paired
        block = self.steps * (15 if paired else 18) + 8 * paired + 8 * self.matrix.scaling.cycles + 27
        looping = 0 if self.is_short else 4 + 6 * -(-(self.steps - 1) // UNROLLED)
        return len(self.matrix.channels) * (block + looping) + 14

    @property
    def call_cycles(self) -> int:
        return 52 if self.is_short else 64
