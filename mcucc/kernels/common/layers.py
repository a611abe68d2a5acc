"""The layers that have tuned kernels, with their options resolved to plain numbers.

Shapes are to be read from these fields: the tensors themselves may have any shape of the same size.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TypeVar

import numpy as np

from mcucc.ir import Array, Tensor
from mcucc.ir.step import Field, Window

ADD_SHIFT = 20
"""The fraction bits that TFLM gives the operands of an 8-bit ADD."""


@dataclass(frozen=True)
class Axis:
    """How a window slides along the height or the width."""

    input: int
    output: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    padding: int = 0
    """The padding before the first element. It can be the kernel's size or more, where a PAD was folded in."""

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def padding_after(self) -> int:
        return max(0, (self.output - 1) * self.stride + self.span - self.padding - self.input)

    @property
    def is_padded(self) -> bool:
        return bool(self.padding or self.padding_after)

    @property
    def taps_inside(self) -> float:
        """How many of a window's taps are not padding, on average."""
        taps = np.arange(self.output)[:, None] * self.stride + np.arange(self.kernel) * self.dilation - self.padding
        return int(((taps >= 0) & (taps < self.input)).sum()) / max(self.output, 1)

    @property
    def window(self) -> Window:
        return Window(self.input, self.span, self.stride, self.padding)


@dataclass(frozen=True)
class Spatial:
    input: Tensor
    output: Tensor
    batches: int
    rows: Axis
    columns: Axis
    input_channels: int
    output_channels: int
    clamp: tuple[float, float]
    """The fused activation, in stored values."""

    @property
    def taps(self) -> int:
        return self.rows.kernel * self.columns.kernel

    @property
    def pixels(self) -> int:
        """In one output image."""
        return self.rows.output * self.columns.output

    @property
    def is_padded(self) -> bool:
        return self.rows.is_padded or self.columns.is_padded

    @property
    def geometry(self) -> dict[str, Field]:
        """Two `struct mcucc_axis` fields of a kernel's parameters."""
        return {"rows": asdict(self.rows), "columns": asdict(self.columns)}

    @property
    def is_pointwise(self) -> bool:
        """Each output pixel reads the input pixel at its own place, and no other."""
        return all(
            axis.kernel == 1
            and axis.output == axis.input
            and not axis.padding
            and (axis.stride == 1 or axis.input == 1)
            for axis in (self.rows, self.columns)
        )

    def lead(self, rows_at_once: int = 1) -> int:
        """The `lead` of a kernel that writes this many output rows, in any order, while it reads their windows."""
        rows = self.rows
        first = np.arange(0, rows.output, rows_at_once)
        written = np.minimum(first + rows_at_once, rows.output) * self.columns.output * self.output_channels
        finished = np.clip(first * rows.stride - rows.padding, 0, rows.input) * self.columns.input * self.input_channels
        return int((written * self.output.dtype.itemsize - finished * self.input.dtype.itemsize).max())


@dataclass(frozen=True)
class Filtering(Spatial):
    """A layer with constant weights, float32 or symmetric int8, between int8, int16 or float32 tensors."""

    weights: Array
    bias: Array
    """One for each output channel, as are `multipliers` and `shifts` unless the layer is float."""
    multipliers: Array
    shifts: Array
    """A positive shift is to the left."""
    wide: bool = False
    """An int16 layer that TFLM accumulates in 64 bits and rounds once, with the multiplier cut to 16 bits."""

    @property
    def filters(self) -> Array:
        """A row of weights for each output channel."""
        raise NotImplementedError

    @property
    def macs(self) -> int:
        return self.batches * self.rows.output * self.columns.output * self.weights.size

    def folded_bias(self) -> Array:
        """The bias for a kernel that multiplies stored values, and pads with the input's zero point."""
        return np.asarray(self.bias - self.input.zero_point * self.filters.sum(axis=1, dtype=np.int64))

    def accumulator_range(self) -> tuple[Array, Array]:
        """The least and greatest accumulator of each output channel, bias included, over all inputs."""
        low, high = (limit - self.input.zero_point for limit in self.input.dtype.limits)
        positive = np.maximum(self.filters, 0).sum(axis=1, dtype=np.int64)
        negative = np.minimum(self.filters, 0).sum(axis=1, dtype=np.int64)
        return self.bias + low * positive + high * negative, self.bias + high * positive + low * negative


AnyFiltering = TypeVar("AnyFiltering", bound=Filtering)


@dataclass(frozen=True)
class Convolution(Filtering):
    """Weights are [output channels, height, width, input channels].

    FULLY_CONNECTED is one too, with a 1x1 kernel and a pixel for each vector.
    """

    @property
    def filters(self) -> Array:
        return self.weights.reshape(self.output_channels, -1)

    @property
    def depth(self) -> int:
        """The number of weights in one filter."""
        return self.weights.size // self.output_channels


@dataclass(frozen=True)
class Depthwise(Filtering):
    """Weights are [1, height, width, output channels]. Channel c reads input channel c // depth multiplier."""

    @property
    def filters(self) -> Array:
        return self.weights.reshape(-1, self.output_channels).T


@dataclass(frozen=True)
class MaxPool(Spatial):
    pass


@dataclass(frozen=True)
class AveragePool(Spatial):
    """Stored values are averaged over the part of the window that is inside the input; halves round away from zero."""


@dataclass(frozen=True)
class Pairwise:
    """An operator on two int8 tensors. `left` is as large as the output, and `right` repeats if it is smaller."""

    left: Tensor
    right: Tensor
    output: Tensor
    clamp: tuple[float, float]
    output_scaling: tuple[int, int]
    """A multiplier and a shift."""


@dataclass(frozen=True)
class Add(Pairwise):
    """Each operand, less its zero point, is shifted left by `ADD_SHIFT` and requantised; so is their sum."""

    left_scaling: tuple[int, int]
    right_scaling: tuple[int, int]

    @property
    def subtracts(self) -> bool:
        """A SUB has a negative multiplier for one operand."""
        return min(self.left_scaling[0], self.right_scaling[0]) < 0


@dataclass(frozen=True)
class Multiply(Pairwise):
    """The product of the operands, each less its zero point, is requantised."""
