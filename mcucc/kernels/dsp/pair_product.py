"""Pointwise and general convolutions share one matrix product, pair_product.S: four filters by two pixels."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir.step import Field, Kernel
from mcucc.kernels.dsp.matrix import Matrix
from mcucc.kernels.dsp.packing import MOST_LOOP_BYTES
from mcucc.kernels.dsp.tuning import has_small_code_cache, issues_in_pairs
from mcucc.targets.target import Goal, Target
from mcucc.util.integers import ceil_div

UNROLLED = 16
COMPACT_UNROLLED = 4
"""The steps in one pass of the loop, by default and where flash matters most."""
STEP_BYTES = 8
"""A step reads two widened values of each pixel."""
UNREAD = 36
"""A block's multipliers and divisors, and its last word of weights."""
AROUND_THE_LOOP = 272
"""The bytes of code that run for each pair of pixels, besides the loop's steps and the scaling."""


@dataclass(frozen=True)
class PairProduct:
    """It reads its filters from flash. copies.py has the kinds that read them from scratch."""

    matrix: Matrix
    target: Target

    @property
    def skips(self) -> bool:
        """Whether a call takes only some of the layer's filters."""
        return False

    @property
    def copy_bytes(self) -> int:
        """The scratch that it needs after the windows."""
        return 0

    @property
    def block_bytes(self) -> int:
        """Four biases, multipliers and divisors, and two words of weights for each step."""
        return 48 + 8 * self.steps

    @property
    def nbytes(self) -> int:
        return len(self.matrix.channels) * self.block_bytes

    @property
    def unrolled(self) -> int:
        if self.target.goal is Goal.FLASH:
            return COMPACT_UNROLLED
        fitting = (MOST_LOOP_BYTES - AROUND_THE_LOOP - self._scaling_bytes) // self._step_bytes
        return min(UNROLLED, fitting) if has_small_code_cache(self.target) else UNROLLED

    @property
    def steps(self) -> int:
        return len(self.matrix.filters[0]) // 2

    @property
    def is_short(self) -> bool:
        """Short filters get a kernel of their own length, since entering a loop would be much of their cost."""
        loop_bytes = self.steps * (self._step_bytes + 2) + self._scaling_bytes + 88
        most_steps = 1 if self.target.goal is Goal.FLASH else UNROLLED  # The loop needs at least two.
        return self.steps <= most_steps and loop_bytes <= MOST_LOOP_BYTES

    @property
    def _step_bytes(self) -> int:
        return 48 if self.matrix.paired else 56

    @property
    def _scaling_bytes(self) -> int:
        """Each of the 8 outputs takes 4 bytes for each of its cycles."""
        return 32 * self.matrix.scaling.cycles

    @property
    def kernel(self) -> Kernel:
        variant = "_".join([f"d{2 * self.steps}"] * self.is_short + self.matrix.suffixes + ["part"] * self.skips)
        loop = {"steps": self.steps * self.is_short, "unrolled": self.unrolled, "skips": int(self.skips)}
        bindings = {**self.matrix.bindings, **loop, "dual_issue": int(issues_in_pairs(self.target))}
        steps = self.steps if self.is_short else self.unrolled + 2
        code_bytes = steps * (self._step_bytes + 2) + self._scaling_bytes + 180
        return Kernel("dsp/matrix/pair_product", variant, bindings, stack=80, code_bytes=code_bytes)

    def fields(self, advance: int, window_bytes: int) -> dict[str, Field]:
        loop = {"advance": advance, "length": STEP_BYTES * self.steps, "skipped": -(self.steps - 1) % self.unrolled}
        return self.matrix.fields(shared_scale=False, unread=UNREAD, **loop)

    def passes(self, pairs: float, chunks: int) -> float:
        """How often it reads its filters from flash, for so many pairs of pixels in so many chunks."""
        return pairs

    @property
    def start_cycles(self) -> int:
        """What a call of the layer's kernel pays once."""
        return 0

    @property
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
