"""Tensors and their quantisation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcucc.ir.dtype import DType

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Quantization:
    """real = scale * (stored - zero point), with one pair for the tensor or one for each index of `axis`.

    The scales are float32 values, widened exactly.
    """

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int = 0

    @staticmethod
    def per_tensor(scale: float, zero_point: int = 0) -> Quantization:
        return Quantization((float(np.float32(scale)),), (zero_point,))


@dataclass(eq=False, repr=False)
class Tensor:
    """A value in a graph. Tensors are compared by identity, since names may be missing or repeated."""

    name: str
    dtype: DType
    shape: Shape
    quantization: Quantization | None = None
    data: Array | None = None
    """A constant's value or a variable's first value: dense, of `shape`, and never changed in place."""
    is_variable: bool = False
    """It keeps its value between runs, and so lives in the state."""
    dynamic_axes: tuple[int, ...] = ()
    """The axes that the file leaves open."""
    source_index: int | None = None
    """Its index in the file's subgraph, for as long as it holds exactly that tensor's values."""
    source_moves: tuple[tuple[Shape, tuple[int, ...]], ...] = ()
    """If it holds them in another order: each shape, and then order of axes, that leads from the file's to its own."""
    file_axes: tuple[int, ...] = ()
    """If `--channels-last` has changed this input or output, the order of its axes that gives the file's layout."""

    def __repr__(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"

    @staticmethod
    def constant(name: str, data: Array, quantization: Quantization | None = None) -> Tensor:
        return Tensor(name, DType.of(data.dtype), data.shape, quantization, data)

    @property
    def file_shape(self) -> Shape:
        """Its shape in the model file, which differs from `shape` only under `--channels-last`."""
        return tuple(self.shape[axis] for axis in self.file_axes) or self.shape

    def to_file_layout(self, frames: Array) -> Array:
        """Takes values of `shape`, after an axis that counts frames, and gives them in `file_shape`."""
        return _transposed(frames, self.shape, self.file_axes)

    def from_file_layout(self, frames: Array) -> Array:
        """The inverse of `to_file_layout`."""
        return _transposed(frames, self.file_shape, tuple(np.argsort(self.file_axes)))

    @property
    def is_constant(self) -> bool:
        return self.data is not None and not self.is_variable

    @property
    def is_per_channel(self) -> bool:
        return self.quantization is not None and len(self.quantization.scales) > 1

    @property
    def value(self) -> Array:
        """The data of a tensor that is known to be constant."""
        assert self.data is not None
        return self.data

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def scale(self) -> float:
        """The first scale, or 0 if there is none."""
        return self.quantization.scales[0] if self.quantization else 0.0

    @property
    def zero_point(self) -> int:
        return self.quantization.zero_points[0] if self.quantization else 0


def _transposed(frames: Array, shape: Shape, order: tuple[int, ...]) -> Array:
    if not order:
        return frames
    return np.ascontiguousarray(frames.reshape(len(frames), *shape).transpose(0, *(axis + 1 for axis in order)))


def like(tensor: Tensor, shape: Shape | None = None) -> Tensor:
    """A new tensor to be computed, with the type and quantisation of this one."""
    return Tensor(tensor.name, tensor.dtype, tensor.shape if shape is None else shape, tensor.quantization)


def without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
