"""What an instruction set supplies to compute a mixed convolution: the product of its filters with windows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Binding, Field, Kernel
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.layers import Axis
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.shared_kernel import SharedKernel
from mcucc.targets.target import Goal
from mcucc.util.integers import round_up

SOFT_FLOAT_PACE = 10


def blocks_of(channels: int, size: int) -> Array:
    """The channels of each block. A last block that would be short overlaps the one before, if there is one."""
    starts = np.minimum(np.arange(0, channels, size), max(channels - size, 0))
    return np.asarray(np.minimum(starts[:, None] + np.arange(size), channels - 1))


@dataclass(frozen=True)
class Product(ABC):
    """One instruction set's routines that multiply all filters with pairs of windows, or with single ones."""

    layer: MixedConvolution
    goal: Goal
    isa: ClassVar[str]
    stack: ClassVar[int]
    pace: ClassVar[float]
    """What the set counts for a cycle that a Cortex-M4 spends in C."""
    has_fpu: bool = field(default=True, kw_only=True)

    @property
    def float_pace(self) -> float:
        """The same for float code. Without an FPU, each operation is a call to the compiler's library."""
        return self.pace * (1 if self.has_fpu else SOFT_FLOAT_PACE)

    @property
    def widens(self) -> bool:
        """Whether the windows hold 8-bit values as int16."""
        return False

    @property
    def column_multiple(self) -> int:
        """A column is filled up with zeros to a multiple of this many values."""
        return 1

    @abstractmethod
    def kernel(self, pixels: int) -> Kernel | None:
        """The routine for 1 or 2 windows at a time."""

    @property
    @abstractmethod
    def offset(self) -> int:
        """What is added to each weight to pack it."""

    @abstractmethod
    def blocks(self, group: int) -> Array:
        """The packed filters of one group."""

    def matrix(self, blocks: Array | None) -> dict[str, Field]:
        windows: dict[str, Field] = {"advance": self.advance, "depth": self.depth}
        return self.layer.matrix(blocks, -self.offset, self.layer.groups) | windows

    @abstractmethod
    def cycles(self, pixels: int, count: int) -> int:
        """For a call of `kernel(pixels)` that goes through the filters `count` times."""

    @property
    def is_vertical(self) -> bool:
        """If the input is one pixel wide, its rows serve as the columns of the band."""
        return self.layer.columns.input == self.layer.columns.kernel == 1 and not self.layer.columns.is_padded

    @property
    def along(self) -> Axis:
        return self.layer.rows if self.is_vertical else self.layer.columns

    @property
    def height(self) -> int:
        return 1 if self.is_vertical else self.layer.rows.kernel

    @property
    def column_values(self) -> int:
        return round_up(self.height * self.layer.group_inputs, self.column_multiple)

    @property
    def column_bytes(self) -> int:
        return self.column_values * (2 if self.widens else self.layer.value_type.itemsize)

    @property
    def column_step(self) -> int:
        """The distance in the input from one column of the band to the next."""
        return self.along.dilation if self.along.kernel > 1 else self.along.stride

    @property
    def shares_columns(self) -> bool:
        return self.along.stride % self.column_step == 0

    @property
    def advance(self) -> int:
        """The bytes from one window to the next."""
        return self.column_bytes * (1 if self.layer.is_pointwise else self.along.stride // self.column_step)

    @property
    def depth(self) -> int:
        return self.column_values * self.along.kernel

    @cached_property
    def filters(self) -> Array:
        """A row of weights for each channel, in the order of a window's values."""
        weights = self.layer.weights if self.is_vertical else self.layer.weights.transpose(0, 2, 1, 3)
        if self.widens and self.layer.group_inputs % 4 == 0:
            weights = weights.reshape(-1, 4)[:, [0, 2, 1, 3]]
        columns = weights.reshape(self.layer.output_channels, self.along.kernel, -1)
        filled = np.pad(columns, [(0, 0), (0, 0), (0, self.column_values - columns.shape[2])])
        return filled.reshape(len(filled), -1)

    @abstractmethod
    def places(self) -> Array:
        """Where 8-bit weights are in a block of 4 filters: a row of offsets after the biases for each input channel."""

    def shared(self, name: str, variant: str, bindings: dict[str, Binding], stack: int = 0) -> Kernel:
        return SharedKernel(f"generic/mixed/{name}", variant, bindings, stack + self.stack, self.isa)

    @property
    def copy(self) -> Kernel:
        """Copies one pixel of a group into a band."""
        source, channels = self.layer.input.dtype, self.layer.group_inputs
        value = "mcucc_s16" if self.widens else c_type(source)
        # A name with "f32" in it would be estimated as float code throughout.
        variant = f"{channels}{suffix(source) if self.layer.is_scaled else 'float'}" + "w" * self.widens
        return self.shared("mixed_copy", variant, {"T": c_type(source), "Value": value, "channels": channels})

    @property
    def copy_cycles(self) -> float:
        """Widening a word takes 6.5 cycles, copying one 3.5, and a lone value 3 and its share of a loop."""
        channels = self.layer.group_inputs
        words, rest = divmod(channels * self.layer.input.dtype.itemsize, 4)
        return self.pace * (channels * (3 if channels <= 8 else 4) if rest else words * (6.5 if self.widens else 3.5))


@dataclass(frozen=True)
class Multiply:
    """An instance of generic/mixed/mixed_multiply.h, for up to `most` windows at once."""

    product: Product
    most: int
    is_even: bool = False
    """Whether their number is always even."""

    @cached_property
    def pairs(self) -> Kernel | None:
        return self.product.kernel(2) if self.most > 1 else None

    @property
    def kernel(self) -> Kernel:
        single = None if self.pairs and self.is_even else self.product.kernel(1)
        routines = [each for each in (self.pairs, single) if each]
        bindings: dict[str, Binding] = {"pairs": routines[0], "single": routines[-1]}
        bindings |= {"has_pairs": int(bool(self.pairs)), "has_single": int(bool(single))}
        return self.product.shared("mixed_multiply", routines[0].variant + "_odd" * (len(routines) > 1), bindings, 96)

    def fields(self, group: int = 0) -> dict[str, Field]:
        return {"matrix": self.product.matrix(self.product.blocks(group))}

    def cycles(self, windows: int, values: int) -> float:
        """For this many windows in a band of this many values."""
        pairs, rest = divmod(windows, 2) if self.pairs else (0, windows)
        return sum(self.product.cycles(size, count) for size, count in ((2, pairs), (1, rest)) if count)
