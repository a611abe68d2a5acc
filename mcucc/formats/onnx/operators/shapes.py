"""Constants, and the operators that read a shape or give the same bytes another."""

from __future__ import annotations

import math

import numpy as np

from mcucc.formats.onnx.builder import Builder, axis_of, constant
from mcucc.formats.onnx.table import Ints, reads
from mcucc.formats.onnx.tensors import dtype_of, require_room
from mcucc.ir import DType, Tensor
from mcucc.util.errors import Unsupported, require


@reads("Constant")
def literal(
    b: Builder,
    *,
    value: Tensor | None = None,
    value_float: Tensor | None = None,
    value_floats: Tensor | None = None,
    value_int: Tensor | None = None,
    value_ints: Tensor | None = None,
) -> Tensor:
    if found := value or value_float or value_floats or value_int or value_ints:
        return found
    raise Unsupported("the file is damaged: it has no value")


@reads("ConstantOfShape")
def filled(b: Builder, shape: Ints, *, value: Tensor | None = None) -> Tensor:
    return b.full(shape, value or 0, DType.FLOAT32)


@reads("Range")
def steps(b: Builder, start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    require(all(each.is_constant for each in (start, limit, delta)), "its bounds must be known at compile time")
    first, last, step = (each.value.item() for each in (start, limit, delta))
    count = max(math.ceil((last - first) / step), 0)
    require_room((count,))
    return constant(first + step * np.arange(count), start.dtype)


@reads("EyeLike")
def eye(b: Builder, x: Tensor, *, dtype: int = 0, k: int = 0) -> Tensor:
    rows, columns = x.shape
    return b.widened(constant(np.eye(rows, columns, k, bool), dtype_of(dtype) if dtype else x.dtype))


@reads("Shape")
def shape_of(b: Builder, x: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    return constant(x.shape[start:end], DType.INT64)


@reads("Size")
def size_of(b: Builder, x: Tensor) -> Tensor:
    return constant(x.size, DType.INT64)


@reads("Reshape")
def reshape(b: Builder, x: Tensor, shape: Ints, *, allowzero: int = 0) -> Tensor:
    return b.reshape(x, [size if size or allowzero else x.shape[axis] for axis, size in enumerate(shape)])


@reads("Flatten")
def flatten(b: Builder, x: Tensor, *, axis: int = 1) -> Tensor:
    return b.reshape(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@reads("Squeeze")
def squeeze(b: Builder, x: Tensor, axes: Ints = ()) -> Tensor:
    dropped = {axis_of(axis, x.rank) for axis in axes} or {axis for axis, size in enumerate(x.shape) if size == 1}
    return b.reshape(x, [size for axis, size in enumerate(x.shape) if axis not in dropped])


@reads("Unsqueeze")
def unsqueeze(b: Builder, x: Tensor, axes: Ints) -> Tensor:
    shape = list(x.shape)
    for axis in sorted(axis_of(axis, x.rank + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return b.reshape(x, shape)


@reads("BitCast")
def bit_cast(b: Builder, x: Tensor, *, to: int) -> Tensor:
    require(dtype_of(to).itemsize == x.dtype.itemsize, f"{x.dtype} cannot be read as {dtype_of(to)}")
    return b.op("BITCAST", x, dtype=dtype_of(to))
