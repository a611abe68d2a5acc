"""Pointwise and general convolutions share one matrix product, pair_product.S: four filters by two pixels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from mcucc.ir.step import Field, Kernel
from mcucc.kernels.dsp.matrix import Matrix
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES
from mcucc.targets.target import Goal
from mcucc.util.integers import ceil_div

UNROLLED = 16
COMPACT_UNROLLED = 4
"""The steps in one pass of the loop, by default and where flash matters most."""
STEP_BYTES = 8
"""A step reads two widened values of each pixel."""
STACK = 80
# A block's multipliers and divisors, and its last word of weights.
_UNREAD = 36


@dataclass(frozen=True)
class PairProduct:
    matrix: Matrix
    goal: Goal

    @property
    def unrolled(self) -> int:
        return COMPACT_UNROLLED if self.goal is Goal.FLASH else UNROLLED

    @property
    def steps(self) -> int:
        return len(self.matrix.filters[0]) // 2

    @property
    def is_short(self) -> bool:
        """Short filters get a kernel of their own length, since entering a loop would be much of their cost."""
        # A step is 48 or 56 bytes of code and 2 to spare. Each of the 8 outputs takes 4 bytes for each of its cycles.
        loop_bytes = self.steps * (50 if self.matrix.paired else 58) + 32 * self.matrix.scaling.cycles + 88
        most_steps = 1 if self.goal is Goal.FLASH else UNROLLED  # The loop needs at least two.
        return self.steps <= most_steps and loop_bytes <= MOST_LOOP_BYTES

    @property
    def kernel(self) -> Kernel:
        variant = "_".join([f"d{2 * self.steps}"] * self.is_short + self.matrix.suffixes)
        loop = {"steps": self.steps * self.is_short, "unrolled": self.unrolled}
        return Kernel("dsp/matrix/pair_product", variant, {**self.matrix.bindings, **loop})

    def fields(self, advance: int) -> dict[str, Field]:
        loop = {"advance": advance, "length": STEP_BYTES * self.steps, "skipped": -(self.steps - 1) % self.unrolled}
        return self.matrix.fields(shared_scale=False, unread=_UNREAD, **loop)

    @cached_property
    def pair_cycles(self) -> int:
        """The cycles for all filters and two pixels.

        A step is 4 loads (5 cycles), 8 SMLADs and 2 unpackings, or 3 cycles more unpaired. A block also separates its
        paired sums (8), scales 8 outputs, and loads its biases, scales and pointers (27).
        """
        paired = self.matrix.paired
        block = self.steps * (15 if paired else 18) + 8 * paired + 8 * self.matrix.scaling.cycles + 27
        looping = 0 if self.is_short else 4 + 6 * ceil_div(self.steps - 1, self.unrolled)
        return len(self.matrix.channels) * (block + looping) + 14

    @property
    def call_cycles(self) -> int:
        """The cycles to save and restore registers and fill the frame, and to find a loop's entry if there is one."""
        return 52 if self.is_short else 64
