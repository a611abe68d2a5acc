"""The forms of runtime_c/fpu/line.S, what each costs, and the choice among them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from mcucc.ir import Array
from mcucc.ir.step import Binding, Field, Kernel
from mcucc.kernels.fpu.filters import weights_stride
from mcucc.util.integers import ceil_div

REGISTERS = 32
MOST_SUMS = 24
STACK = 160
"""line.S takes up to 128 bytes. The C that stands in for it without an FPU takes more."""
CYCLES_PER_CODE_BYTE = 0.05
"""A form with more code is taken only if it saves this much."""
LOAD_WAIT = 6
_STORED = {4: "f32", 2: "f16", 1: "s8"}
_VECTOR_WEIGHT_INSTRUCTIONS = {4: 1, 2: 2, 1: 2}


class Operation(IntEnum):
    PRODUCT = 0
    DEPTHWISE = 1
    AVERAGE = 2
    MAXIMUM = 3


@dataclass(frozen=True)
class Routine:
    operation: Operation
    channels: int
    clamp: tuple[float, float]
    is_vector: bool
    weight_bytes: int = 4
    has_window: bool = False
    has_gaps: bool = False
    """The inputs of two neighbouring taps are not adjacent."""
    divides: bool = False
    """An average has a count that is no power of two."""
    fuses: bool = False
    """A product and its addition are one instruction."""
    pixels: int = 1
    filters: int = 1
    """A block is `pixels` x `filters` outputs."""

    def fastest(self, cycles: Callable[[Routine], float]) -> Routine:
        """Returns the best size of block, given a function for the whole layer's time."""

        def cost(form: Routine) -> float:
            # The filters that an overlapping last block repeats take flash as well as time.
            repeated = form.blocks * form.filters / form.channels if form.has_weights else 1
            return cycles(form) * repeated + CYCLES_PER_CODE_BYTE * form.code_bytes

        return min(self._forms(), key=cost)

    def _forms(self) -> Iterator[Routine]:
        # Of all sizes that give the same number of blocks, the smallest repeats the fewest filters.
        sizes = {ceil_div(self.channels, ceil_div(self.channels, most)) for most in range(1, MOST_SUMS + 1)}
        for pixels in range(1, 4 if self.is_vector else 5):
            for filters in sorted(sizes):
                form = replace(self, pixels=pixels, filters=filters)
                if pixels * form.width * (4 if self.is_vector else 1) <= MOST_SUMS and form.registers <= REGISTERS:
                    yield form

    @property
    def has_weights(self) -> bool:
        return self.operation <= Operation.DEPTHWISE

    @property
    def blocks(self) -> int:
        return ceil_div(self.channels, self.filters)

    @property
    def width(self) -> int:
        """The registers that one pixel's sums take."""
        return ceil_div(self.filters, 4) if self.is_vector else self.filters

    @property
    def position_bytes(self) -> int:
        """A block's weights for one position in the filter."""
        return weights_stride(self.filters, self.weight_bytes) * self.weight_bytes if self.has_weights else 0

    @property
    def _bounds(self) -> tuple[bool, bool]:
        return self.clamp[0] > -math.inf, self.clamp[1] < math.inf

    @property
    def _fixed_registers(self) -> int:
        """Those for the sums and inputs of a product, and for two terms unless each can replace its weight."""
        return self.pixels * (self.filters + 1) + (2 if self.pixels > 1 and not self.fuses else 0)

    @cached_property
    def chunk(self) -> int:
        """The weights that a product loads at once."""
        most = REGISTERS - self._fixed_registers
        step = 2 if self.weight_bytes == 2 else 1
        return max(1, min(self.filters, most // step * step))

    @cached_property
    def registers(self) -> int:
        if self.is_vector:
            return REGISTERS
        if self.operation is Operation.PRODUCT:
            return self._fixed_registers + max(self.chunk, min(self.filters, 2))
        return self.pixels * self.filters + max(2, self.filters * (2 if self.has_weights else 1))

    @cached_property
    def kernel(self) -> Kernel:
        has_low, has_high = self._bounds
        flags = {"has_window": self.has_window, "has_gaps": self.has_gaps, "has_low": has_low, "has_high": has_high}
        bindings: dict[str, Binding] = {
            "unit": "vector" if self.is_vector else "scalar",
            "operation": int(self.operation),
            "pixels": self.pixels,
            "filters": self.filters,
            "stored": _STORED[self.weight_bytes],
            "weight_bytes": self.weight_bytes,
            "weights_stride": weights_stride(self.filters, self.weight_bytes),
            "registers": self.registers,
            "chunk": self.chunk,
            **{name: int(value) for name, value in {**flags, "divides": self.divides, "fuses": self.fuses}.items()},
        }
        words = {
            "conv" if self.has_window else "dense": self.operation is Operation.PRODUCT,
            self.operation.name.lower(): self.operation is not Operation.PRODUCT,
            f"{self.pixels}x{self.filters}": True,
            _STORED[self.weight_bytes]: self.weight_bytes < 4,
            "fused": self.fuses,
            "gaps": self.has_gaps,
            "divided": self.divides,
            "clamped" if has_low and has_high else "low" if has_low else "high": has_low or has_high,
        }
        variant = "_".join(word for word, applies in words.items() if applies)
        return Kernel("fpu/line", variant, bindings, stack=STACK, code_bytes=self.code_bytes)

    def params(self, weights: Array | None, length: int, **fields: Field) -> dict[str, Field]:
        """The struct of line.h. Without `fields` it is for dense pixels of `length` inputs."""
        return {
            "rows": 1,
            "length": length,
            "input_step": 4 * length,
            "output_step": 4 * self.channels,
            "last_channel": 4 * (self.channels - self.filters),
            "low": float(self.clamp[0]),
            "high": float(self.clamp[1]),
            "weights": weights,
            **fields,
        }

    def passes(self, pixels: int) -> int:
        """How often a line of this many pixels goes through the weights."""
        return sum(divmod(pixels, self.pixels))

    def cycles(self, pixels: int, length: int, rows: int = 1, taps: int = 1) -> int:
        """One call. The last three arguments are the fields of line.h."""
        saved = max(0, (self.registers + 1) // 2 - 8)
        # The call, PUSH and POP of nine registers, the frame, and the tests for pixels that are left.
        call = (
            13 + 4 * (self.pixels > 1) if self.is_vector else 35 + 6 * (self.pixels > 1) + (2 + 4 * saved) * bool(saved)
        )
        whole, rest = divmod(pixels, self.pixels)
        counts = ((whole, self.pixels), (rest, 1))
        return call + sum(count * self._pixel_block(size, length, rows, taps) for count, size in counts if count)

    def _pixel_block(self, pixels: int, length: int, rows: int, taps: int) -> int:
        window, gaps, is_product = self.has_window, self.has_gaps, self.operation is Operation.PRODUCT
        if self.is_vector:
            run = 2 + length * (self._vector_step(pixels) + 1) + gaps * (3 + pixels)
            row = taps * run + (gaps or not is_product) + window * (4 + 4 * pixels)
            block = 11 + pixels * (not is_product) + 4 * window + self._vector_ends(pixels)
            return 4 + pixels + window * (1 + 3 * pixels) + self.blocks * (block + rows * row)
        # A taken branch is 3 cycles. A product's loop has two steps, and its odd count costs a branch.
        loop = 3 + 2 * (length % 2) + 4 * ceil_div(length, 2) if is_product else 4 * length
        run = loop + length * self._scalar_step(pixels) + gaps * (6 + pixels)
        row = taps * run + (not is_product) + window * (10 + 3 * pixels)
        block = 15 + pixels * (2 - is_product) + 5 * window + self._scalar_ends(pixels)
        return 8 + pixels + window * (3 + 2 * pixels) + self.blocks * (block + rows * row)

    def _scalar_step(self, pixels: int) -> int:
        """VLDM takes a cycle, and one for each register. Widening takes 1 for a float16 and 2 after LDRSB's 2."""
        filters = self.filters
        loads = ceil_div(filters, self.chunk) if self.operation is Operation.PRODUCT else 1
        weights = {4: loads + filters, 2: loads + ceil_div(filters, 2) + filters, 1: 4 * filters}[self.weight_bytes]
        if self.operation is Operation.PRODUCT:
            # Where products issue in every cycle, they wait for each load of weights.
            return weights + LOAD_WAIT * loads * self.fuses + pixels * (2 + (1 if self.fuses else 2) * filters)
        each = {Operation.DEPTHWISE: 2, Operation.AVERAGE: 1, Operation.MAXIMUM: 4}[self.operation]
        return weights * self.has_weights + pixels * (2 + filters + each * filters)

    def _scalar_ends(self, pixels: int) -> int:
        """Clearing a block's sums, and all that turns them into stored outputs."""
        sums = pixels * self.filters
        loads = ceil_div(self.filters, self.registers - self.pixels * self.filters)
        factors = (loads + self.filters + sums) * (self.has_weights + (self.weight_bytes == 1))
        average = (6 + (14 * sums if self.divides else 15 + sums)) * (self.operation is Operation.AVERAGE)
        return 2 * sums + 2 * pixels + factors + average + sum(self._bounds) * (2 + 4 * sums)

    def _vector_step(self, pixels: int) -> int:
        weights = self.width * _VECTOR_WEIGHT_INSTRUCTIONS[self.weight_bytes] * self.has_weights
        return weights + pixels * (1 + self.width * (1 if self.operation is Operation.PRODUCT else 2))

    def _vector_ends(self, pixels: int) -> int:
        sums = pixels * self.width
        factors = (self.width + sums) * (self.has_weights + (self.weight_bytes == 1))
        average = (2 + 4 * sums if self.divides else 9 + sums) * (self.operation is Operation.AVERAGE)
        return 2 * sums + pixels + factors + average + sum(self._bounds) * (2 + 2 * sums)

    @property
    def code_bytes(self) -> int:
        """Nearly every instruction has 4 bytes, and in the FPU's code there are fewer of them than cycles."""
        step, ends = (
            (self._vector_step, self._vector_ends) if self.is_vector else (self._scalar_step, self._scalar_ends)
        )
        copies = 2 if self.operation is Operation.PRODUCT and not self.is_vector else 1
        size = 4 if self.is_vector else 3
        plain = replace(self, divides=False)._scalar_ends if self.divides and not self.is_vector else ends
        return 24 + sum(140 + size * (copies * step(pixels) + plain(pixels)) for pixels in {1, self.pixels})
