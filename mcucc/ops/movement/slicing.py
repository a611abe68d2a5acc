"""Operators that take parts of a tensor."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from types import EllipsisType

import numpy as np

from mcucc.ir import Node, Shape, Tensor
from mcucc.ir.options import AxisOptions, StridedSliceOptions
from mcucc.ir.step import Step
from mcucc.ops.core.axes import axis_of, integer, integers
from mcucc.ops.core.indices import INDEX_NOTE
from mcucc.ops.core.operator import register
from mcucc.ops.core.traits import Kind
from mcucc.ops.movement.dynamic_slices import dynamic_slice_step
from mcucc.ops.movement.strided import View, move, part, view_operator
from mcucc.targets.target import Target
from mcucc.util.errors import require

_STATIC = "is computed at run time, and so is the output's shape; export the model with static shapes"


def _slice(node: Node) -> list[View]:
    source, starts = node.inputs[:2]
    size = integers(node.inputs[2], "size", source.rank)
    require(starts.is_constant or -1 not in size, f"its start {_STATIC}")
    begin = _integers_or_zeros(starts, "start", source.rank)
    ends = [whole if length == -1 else at + length for at, length, whole in zip(begin, size, source.shape, strict=True)]
    inside = all(0 <= at <= end <= whole for at, end, whole in zip(begin, ends, source.shape, strict=True))
    require(inside, f"a slice of size {list(size)} from {list(begin)} is not inside {source}")
    return [lambda array: array[(*map(slice, begin, ends), ...)]]


def _integers_or_zeros(tensor: Tensor, role: str, count: int) -> Shape:
    """Returns the values of a constant, or zeros for a tensor that is computed at run time."""
    stand_in = tensor if tensor.is_constant else replace(tensor, data=np.zeros(tensor.shape, tensor.dtype.numpy))
    return integers(stand_in, role, count)


def _lower_slice(node: Node, target: Target) -> list[Step]:
    source, (view,) = node.inputs[0], _slice(node)
    if node.inputs[1].is_constant:
        return move(source, view, node.output)
    return [dynamic_slice_step(node, view, range(source.rank), node.output.shape)]


def _index(node: Node) -> tuple[View, list[int | None]]:
    """Returns the slice, and for each element of its start the axis along which that moves it at run time, if any."""
    (source, begin_tensor, end_tensor, _), options = node.inputs, node.options_as(StridedSliceOptions)
    count = begin_tensor.size
    require(count <= 32, f"it has {count} indices, and its masks only 32 bits")
    begins, ends, strides = map(_integers_or_zeros, node.inputs[1:], ("start", "end", "strides"), (count,) * 3)
    masks = options.ellipsis_mask, options.new_axis_mask, options.shrink_axis_mask, options.begin_mask, options.end_mask
    ellipses, new, shrunk, from_start, to_end = ({i for i in range(count) if mask >> i & 1} for mask in masks)
    named = count - len(ellipses | new)
    require(len(ellipses) <= 1, "it has more than one ellipsis")
    require(named <= source.rank, f"it slices {named} axes of {source}")

    index: list[int | slice | EllipsisType | None] = []
    moved: list[int | None] = [None] * count
    axis = 0
    for i, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        if i in ellipses | new:
            index.append(... if i in ellipses else None)
            axis += source.rank - named if i in ellipses else 0
            continue
        require(stride, "it has a stride of 0")
        size, start = source.shape[axis], None if i in from_start else begin
        first = slice(start, None, stride).indices(size)[0]
        if i in shrunk:
            require(start is None or -size <= start < size, f"there is no index {begin} along an axis of {size}")
            require(size, f"{source} has an empty axis")
            index.append(first)
            moved[i] = None if start is None or begin_tensor.is_constant else axis
        else:
            require(start is None or begin_tensor.is_constant, f"its start {_STATIC}")
            require(i in to_end or end_tensor.is_constant, f"its end {_STATIC}")
            index.append(
                slice(start, None if i in to_end else end + (first if options.ends_are_relative else 0), stride)
            )
        axis += 1
    return lambda array: array[tuple(index if ellipses else [*index, ...])], moved


def _lower_strided_slice(node: Node, target: Target) -> list[Step]:
    view, moved = _index(node)
    if all(axis is None for axis in moved):
        return move(node.inputs[0], view, node.output)
    return [dynamic_slice_step(node, view, moved, [1] * len(moved))]


def _pieces(node: Node, axis: int, sizes: Shape) -> list[View]:
    require(len(sizes) == len(node.outputs), f"it has {len(node.outputs)} outputs for {len(sizes)} parts")
    return [part(axis, slice(start, end)) for start, end in pairwise(accumulate(sizes, initial=0))]


def _split(node: Node) -> list[View]:
    source, count = node.inputs[1], len(node.outputs)
    axis = axis_of(integer(node.inputs[0], "axis"), source.rank)
    require(count and source.shape[axis] % count == 0, f"axis {axis} of {source} has no {count} equal parts")
    return _pieces(node, axis, (source.shape[axis] // count,) * count)


def _split_v(node: Node) -> list[View]:
    source, wanted = node.inputs[0], integers(node.inputs[1], "sizes")
    axis = axis_of(integer(node.inputs[2], "axis"), source.rank)
    rest = source.shape[axis] - sum(size for size in wanted if size != -1)
    sizes = tuple(rest if size == -1 else size for size in wanted)
    fits = sizes and min(sizes) >= 0 and sum(sizes) == source.shape[axis]
    require(fits, f"axis {axis} of {source} cannot be split into {list(wanted[:16])}")
    return _pieces(node, axis, sizes)


def _unpack(node: Node) -> list[View]:
    source = node.inputs[0]
    axis = axis_of(node.options_as(AxisOptions).axis, source.rank)
    require(source.shape[axis] == len(node.outputs), f"it has {len(node.outputs)} outputs for axis {axis} of {source}")
    return [part(axis, index) for index in range(len(node.outputs))]


_slicing = partial(view_operator, kind=Kind.SLICE)
register(
    _slicing(
        "SLICE", _slice, inputs=3, constants=(2,), note=f"Its start may be computed. {INDEX_NOTE}", lower=_lower_slice
    ),
    _slicing(
        "STRIDED_SLICE",
        lambda node: [_index(node)[0]],
        inputs=4,
        constants=(3,),
        note=f"A single index, as in `x[i]`, may be computed. {INDEX_NOTE}",
        lower=_lower_strided_slice,
    ),
    _slicing("SPLIT", _split, key=1, inputs=2, outputs=None, constants=(0,)),
    _slicing("SPLIT_V", _split_v, inputs=3, outputs=None, constants=(1, 2)),
    _slicing("UNPACK", _unpack, outputs=None),
)
