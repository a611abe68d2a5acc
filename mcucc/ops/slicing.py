"""Operators that take parts of a tensor."""

from __future__ import annotations

from itertools import accumulate, pairwise
from types import EllipsisType

from mcucc.graph import Node, Shape
from mcucc.ops.axes import axis_of, integer, integers
from mcucc.ops.operator import register, require
from mcucc.ops.strided import View, moving, part


def _slice(node: Node) -> list[View]:
    source = node.inputs[0]
    begin, size = integers(node.inputs[1], "start", source.rank), integers(node.inputs[2], "size", source.rank)
    ends = [whole if length == -1 else at + length for at, length, whole in zip(begin, size, source.shape, strict=True)]
    inside = all(0 <= at <= end <= whole for at, end, whole in zip(begin, ends, source.shape, strict=True))
    require(inside, f"a slice of size {list(size)} from {list(begin)} is not inside {source}")
    return [lambda array: array[(*map(slice, begin, ends), ...)]]


def _strided_slice(node: Node) -> list[View]:
    source, options = node.inputs[0], node.options
    count = node.inputs[1].size
    require(count <= 32, f"it has {count} indices, and its masks only 32 bits")
    begins, ends, strides = (
        integers(tensor, role, count) for tensor, role in zip(node.inputs[1:], ("start", "end", "strides"), strict=True)
    )
    ellipses, new, shrunk, from_start, to_end = (
        {i for i in range(count) if options[f"{mask}_mask"] >> i & 1}
        for mask in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
    )
    named = count - len(ellipses | new)
    require(len(ellipses) <= 1, "it has more than one ellipsis")
    require(named <= source.rank, f"it slices {named} axes of {source}")

    index: list[int | slice | EllipsisType | None] = []
    axis = 0
    for i, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        if i in ellipses | new:
            index.append(... if i in ellipses else None)
            axis += source.rank - named if i in ellipses else 0
            continue
        size, axis = source.shape[axis], axis + 1
        require(stride, "it has a stride of 0")
        start = None if i in from_start else begin
        first = slice(start, None, stride).indices(size)[0]
        if i in shrunk:
            require(0 <= first < size, f"there is no index {begin} along an axis of {size}")
            index.append(first)
        else:
            index.append(slice(start, None if i in to_end else end + (first if options["offset"] else 0), stride))
    return [lambda array: array[tuple(index if ellipses else [*index, ...])]]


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
    axis = axis_of(node.options["axis"], source.rank)
    require(source.shape[axis] == len(node.outputs), f"it has {len(node.outputs)} outputs for axis {axis} of {source}")
    return [part(axis, index) for index in range(len(node.outputs))]


register(
    moving("SLICE", _slice, inputs=3, constants=(1, 2)),
    moving("STRIDED_SLICE", _strided_slice, inputs=4, constants=(1, 2, 3)),
    moving("SPLIT", _split, key=1, inputs=2, outputs=None, constants=(0,)),
    moving("SPLIT_V", _split_v, inputs=3, outputs=None, constants=(1, 2)),
    moving("UNPACK", _unpack, outputs=None),
)
