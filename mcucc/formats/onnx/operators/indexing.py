"""Operators that gather or scatter by indices."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np

from mcucc.formats.onnx.builder import Builder, Operand, along, axis_of, constant
from mcucc.formats.onnx.table import reads
from mcucc.ir import Array, DType, Shape, Tensor
from mcucc.util.errors import require

Reduction: TypeAlias = Literal["none", "add", "mul", "max", "min"]
_SEGMENTS = {"add": "SUM", "mul": "PROD", "max": "MAX", "min": "MIN"}


def _from_start(b: Builder, indices: Tensor, sizes: Operand) -> Tensor:
    """A negative index counts from the end."""
    require(indices.dtype in (DType.INT32, DType.INT64), f"its indices are {indices.dtype}, and must be integers")
    if b.for_tflite:  # TFLM gathers only by int32, and has no SELECT_V2 for that.
        indices = b.cast(indices, DType.INT32)
        return b.add(indices, b.mul(b.cast(b.test("LESS", indices, 0), DType.INT32), sizes))
    return b.where(b.test("LESS", indices, 0), b.add(indices, sizes), indices)


@reads("Gather")
def gather(b: Builder, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    axis = axis_of(axis, x.rank)
    indices = _from_start(b, indices, x.shape[axis])
    if indices.is_constant and not indices.rank and 0 <= indices.value.item() < x.shape[axis]:
        return b.item(x, axis, indices.value.item())
    table = b.compact(x)
    if table.quantization and table is not x and not table.is_per_channel and not indices.is_constant:
        return b.op("DEQUANTIZE", b.gather(table, indices, axis), dtype=DType.FLOAT32)
    return b.gather(x, indices, axis)


def _coordinates(b: Builder, shape: Shape, axes: range) -> list[Tensor]:
    """For each element of a tensor of this shape, its index along each of these axes."""
    vectors = (constant(np.arange(shape[axis]).reshape(along(axis, len(shape))), DType.INT32) for axis in axes)
    return [b.broadcast(vector, shape) for vector in vectors]


def _element_indices(b: Builder, x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """The indices of GatherElements and ScatterElements, as those of GatherND and ScatterND."""
    require(indices.rank == x.rank, f"its indices {indices} do not fit {x}")
    parts = _coordinates(b, indices.shape, range(x.rank))
    parts[axis_of(axis, x.rank)] = b.cast(indices, DType.INT32)
    return b.stack(parts, -1)


@reads("GatherElements")
def gather_elements(b: Builder, x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return gather_nd(b, x, _element_indices(b, x, indices, axis))


@reads("GatherND")
def gather_nd(b: Builder, x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    if batch_dims:
        batches = _coordinates(b, (*indices.shape[:-1], 1), range(batch_dims))
        indices = b.concat([*batches, b.cast(indices, DType.INT32)], -1)
    return b.op("GATHER_ND", x, _from_start(b, indices, x.shape[: indices.shape[-1]]))


@reads("ScatterElements", "Scatter")
def scatter_elements(
    b: Builder, x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: Reduction = "none"
) -> Tensor:
    return scatter_nd(b, x, _element_indices(b, x, indices, axis), updates, reduction=reduction)


@reads("ScatterND")
def scatter_nd(b: Builder, x: Tensor, indices: Tensor, updates: Tensor, *, reduction: Reduction = "none") -> Tensor:
    """Each row of the result is taken from a table of the old rows and the new ones."""
    depth = indices.shape[-1]
    outer, inner = x.shape[:depth], x.shape[depth:]
    require(updates.shape == indices.shape[:-1] + inner, f"its updates {updates} do not fit {x} and {indices}")
    if not updates.size:
        return x
    indices = b.reshape(_from_start(b, indices, outer), (-1, depth))
    if reduction == "none" and indices.is_constant and (box := _box(indices.value, outer)):
        update = b.reshape(updates, (*box, *inner))
        return b.op("DYNAMIC_UPDATE_SLICE", x, update, (*indices.value[0], *(0 for _ in inner)))
    count = math.prod(outer)
    rows = constant(np.arange(count), DType.INT32)
    targets = b.op("GATHER_ND", b.reshape(rows, outer), indices)
    table = b.concat([b.reshape(each, (-1, *inner)) for each in (x, updates)], 0)
    ids = b.concat([rows, targets], 0)
    if reduction != "none":
        return b.reshape(b.op(f"UNSORTED_SEGMENT_{_SEGMENTS[reduction]}", table, ids, count), x.shape)
    latest = b.op("UNSORTED_SEGMENT_MAX", constant(np.arange(ids.size), DType.INT32), ids, count)
    return b.reshape(b.gather(table, latest), x.shape)


def _box(indices: Array, shape: Shape) -> Shape | None:
    """Its sizes, if the indices go through a box in order. That is how exporters write `x[a:b, c:d] = y`."""
    first, last = indices[0], indices[-1]
    sizes = tuple((last - first + 1).tolist())
    if min(sizes) < 1 or math.prod(sizes) != len(indices) or first.min() < 0 or (last >= shape).any():
        return None
    return sizes if (indices == first + np.indices(sizes).reshape(len(sizes), -1).T).all() else None


@reads("OneHot")
def one_hot(b: Builder, indices: Tensor, depth: int, values: Tensor, *, axis: int = -1) -> Tensor:
    axis = axis_of(axis, indices.rank + 1)
    indices = _from_start(b, b.cast(indices, DType.INT64), depth)
    positions = b.op("RANGE", constant(0, indices.dtype), constant(depth, indices.dtype), constant(1, indices.dtype))
    spaced = b.reshape(indices, (*indices.shape[:axis], 1, *indices.shape[axis:]))
    is_hot = b.test("EQUAL", spaced, b.reshape(positions, along(axis, spaced.rank)))
    return b.where(is_hot, b.item(values, 0, 1), b.item(values, 0, 0))
