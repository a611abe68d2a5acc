"""The outer loops of a mixed convolution, which the DSP and Helium sets share.

A band is a copy of the input under a run of outputs, column by column. So each window is contiguous, and overlaps the
next. A pointwise layer whose pixels the product can read as they are needs no band.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Binding, Field, Kernel, Step, forward_lead
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.layers import Axis
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.shared_kernel import SharedKernel
from mcucc.kernels.common.steps import padding_table, pointwise_step, window_step
from mcucc.targets.target import Goal
from mcucc.util.integers import ceil_div, round_up

BAND_BYTES = {Goal.SPEED: 1536, Goal.RAM: 256, Goal.FLASH: 512}
"""The scratch that is worth spending on fewer calls, and on copying fewer columns twice."""


@dataclass(frozen=True)
class Product(ABC):
    """One instruction set's routines that multiply all filters with pairs of windows, or with single ones."""

    layer: MixedConvolution
    goal: Goal
    isa: ClassVar[str]
    stack: ClassVar[int]
    pace: ClassVar[float]
    """What the set counts for a cycle that a Cortex-M4 spends in C."""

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
        return self.layer.matrix(blocks, -self.offset, advance=self.advance, groups=self.layer.groups)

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
        return self.column_values * (2 if self.widens else self.layer.input.dtype.itemsize)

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


def band_step(product: Product) -> Step:
    return _pointwise(product) if product.layer.is_pointwise else _convolution(product)


@dataclass(frozen=True)
class _Multiply:
    """An instance of generic/mixed/mixed_multiply.h."""

    product: Product
    pairs: Kernel | None
    single: Kernel | None

    @staticmethod
    def of(product: Product, most: int, *, is_even: bool) -> _Multiply:
        pairs = product.kernel(2) if most > 1 else None
        return _Multiply(product, pairs, None if pairs and is_even else product.kernel(1))

    @property
    def kernel(self) -> Kernel:
        routines = [each for each in (self.pairs, self.single) if each]
        bindings: dict[str, Binding] = {"pairs": routines[0], "single": routines[-1]}
        bindings |= {"has_pairs": int(bool(self.pairs)), "has_single": int(bool(self.single))}
        variant = routines[0].variant + "_odd" * (len(routines) > 1)
        return SharedKernel("generic/mixed/mixed_multiply", variant, bindings, isa=self.product.isa)

    def fields(self, group: int = 0) -> dict[str, Field]:
        return {"matrix": self.product.matrix(self.product.blocks(group))}

    def cycles(self, pixels: int) -> int:
        pairs, rest = divmod(pixels, 2) if self.pairs else (0, pixels)
        return sum(self.product.cycles(size, count) for size, count in ((2, pairs), (1, rest)) if count)


def _copy(product: Product) -> Kernel:
    layer = product.layer
    source, value = c_type(layer.input.dtype), "mcucc_s16" if product.widens else c_type(layer.input.dtype)
    bindings: dict[str, Binding] = {"T": source, "Value": value, "channels": layer.group_inputs}
    bindings["is_signed"] = int(not layer.is_unsigned)
    variant = f"{layer.group_inputs}{suffix(layer.input.dtype)}" + "w" * product.widens
    return SharedKernel("generic/mixed/mixed_copy", variant, bindings, isa=product.isa)


def _copy_cycles(product: Product) -> float:
    """For one pixel. Widening a word takes 6.5 cycles, copying one 3.5, and a lone value 3 and its share of a loop."""
    channels = product.layer.group_inputs
    words, rest = divmod(channels * product.layer.input.dtype.itemsize, 4)
    return product.pace * (channels * (3 if channels <= 8 else 4) if rest else words * (6.5 if product.widens else 3.5))


def _most_windows(product: Product, most: int) -> int:
    """How many windows one band holds. It is even, unless it is all of them."""
    spare = BAND_BYTES[product.goal] - product.column_bytes * product.along.kernel
    windows = max(2, (spare // product.advance + 1) & ~1) if product.shares_columns else 1
    return most if most <= windows + (windows > 1) else windows


def _chunked(total: int, chunk: int) -> list[tuple[int, int]]:
    return [(count, size) for count, size in ((total // chunk, chunk), (1, total % chunk)) if size]


def _pointwise(product: Product) -> Step:
    layer = product.layer
    read, written = (each.nbytes // (layer.batches * layer.pixels) for each in (layer.input, layer.output))
    copies = product.advance != read
    chunk = _most_windows(product, layer.pixels) if copies else layer.pixels
    multiply, copy = _Multiply.of(product, chunk, is_even=layer.columns.output % 2 == 0), _copy(product)
    bindings: dict[str, Binding] = {**copy.bindings, "copy": copy, "multiply": multiply.kernel}
    bindings["column"], variant = product.column_values, f"{copy.variant}_{multiply.kernel.variant}"
    kernel = multiply.kernel
    if copies:
        kernel = SharedKernel("generic/mixed/mixed_pointwise", variant, bindings, isa=product.isa)

    def cycles(rows: int) -> int:
        pixels = rows * layer.columns.output
        copying = pixels * (6 * product.pace + _copy_cycles(product)) if copies else 0
        return round(30 + copying + sum(n * (25 + multiply.cycles(size)) for n, size in _chunked(pixels, chunk)))

    pairs = ceil_div(layer.pixels, 2)
    return pointwise_step(
        layer,
        SharedKernel(kernel.source, kernel.variant, kernel.bindings, 96 + product.stack, product.isa),
        {**multiply.fields(), **({"chunk": chunk} if copies else {})},
        cycles,
        lead=forward_lead(layer.pixels, read, written)
        if copies
        else forward_lead(pairs, 2 * read, 2 * written, reads_first=False),
        scratch=chunk * product.advance if copies else 0,
        passes=pairs,
    )


def _convolution(product: Product) -> Step:
    layer, along, height = product.layer, product.along, product.height
    chunk, advance = _most_windows(product, along.output), along.stride // product.column_step
    multiply = _Multiply.of(product, chunk, is_even=along.output % 2 == 0 and not product.is_vertical)
    copy = _copy(product)
    bindings: dict[str, Binding] = {**copy.bindings, "copy": copy, "multiply": multiply.kernel}
    bindings |= {"height": height, "column": product.column_values, "vertical": int(product.is_vertical)}
    bindings["groups"], groups = layer.groups, f"x{layer.groups}" * (layer.groups > 1)
    variant = f"{'v' if product.is_vertical else height}x{copy.variant}{groups}_{multiply.kernel.variant}"

    def columns(windows: int) -> int:
        return (windows - 1) * advance + along.kernel

    def run_cycles(outputs: int) -> float:
        column = product.pace * (16 if product.is_vertical else 10) + _copy_cycles(product)
        return layer.groups * sum(
            n * (product.pace * 70 + height * (product.pace * 25 + columns(size) * column) + multiply.cycles(size))
            for n, size in _chunked(outputs, chunk)
        )

    padding = padding_table(layer.group_inputs * layer.input.dtype.itemsize, layer.input.zero_point)
    return window_step(
        layer,
        SharedKernel("generic/mixed/mixed_conv", variant, bindings, 160 + product.stack, product.isa),
        {
            "groups": tuple(map(multiply.fields, range(layer.groups))),
            **layer.geometry,
            "chunk": chunk,
            "column_step": product.column_step,
            "column_advance": advance,
            "padding": padding if layer.is_padded else None,
        },
        lambda rows: round(40 + (run_cycles(rows) if product.is_vertical else rows * run_cycles(along.output))),
        scratch=columns(chunk) * product.column_bytes,
        late=(chunk - 1) * layer.output.nbytes // (layer.batches * layer.pixels) * (layer.groups > 1),
        passes=layer.pixels / 2,
    )
