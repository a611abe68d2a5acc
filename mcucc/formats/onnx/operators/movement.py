"""Operators that cut, join, pad, repeat or reorder tensors."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mcucc.formats.onnx.builder import Builder, axis_of
from mcucc.formats.onnx.table import Ints, Results, reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.ir import DType, Tensor
from mcucc.ir.options import BlockOptions, MirrorPadOptions, ReverseSequenceOptions
from mcucc.util.errors import require
from mcucc.util.integers import ceil_div


@reads("Transpose")
def transpose(b: Builder, x: Tensor, *, perm: Ints = ()) -> Tensor:
    return b.transpose(x, perm or range(x.rank)[::-1])


@reads("Concat")
def concat(b: Builder, first: Tensor, *others: Tensor, axis: int) -> Tensor:
    return b.concat([first, *others], axis)


@reads("Split")
def split(b: Builder, x: Tensor, split: Ints = (), *, axis: int = 0, num_outputs: int = 0) -> Results:
    size, count = x.shape[axis_of(axis, x.rank)], len(b.wanted)
    part = ceil_div(size, count)
    return tuple(b.split(x, axis, split or [min(part, max(size - index * part, 0)) for index in range(count)]))


@reads("Slice", note="Its bounds must be constants")
def cut(b: Builder, x: Tensor, starts: Ints, ends: Ints, axes: Ints = (), steps: Ints = ()) -> Tensor:
    parts = {}
    for axis, start, end, step in zip(
        axes or range(len(starts)), starts, ends, steps or [1] * len(starts), strict=True
    ):
        # Going backwards, Python takes nothing from a start before the first element, and ONNX takes that element.
        parts[axis_of(axis, x.rank)] = slice(max(start, -x.shape[axis]), end, step)
    return b.slice(x, parts)


@reads("Expand")
def expand(b: Builder, x: Tensor, shape: Ints) -> Tensor:
    require_room(tuple(shape))
    return b.broadcast(x, np.broadcast_shapes(x.shape, shape))


@reads("Tile")
def tile(b: Builder, x: Tensor, repeats: Ints) -> Tensor:
    return b.op("TILE", x, repeats)


@reads("Pad")
def pad(
    b: Builder,
    x: Tensor,
    pads: Ints,
    value: Tensor | None = None,
    axes: Ints = (),
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Tensor:
    margins, half = [(0, 0)] * x.rank, len(pads) // 2
    for axis, before, after in zip(axes or range(x.rank), pads[:half], pads[half:], strict=True):
        margins[axis_of(axis, x.rank)] = before, after
    if mode == "constant":
        return b.pad(x, margins, b.cast(value, x.dtype) if value and value.size else 0)
    x = b.pad(x, np.minimum(margins, 0).tolist())
    amounts = np.maximum(margins, 0)
    if mode == "reflect" and (amounts.max(axis=1) < x.shape).all():
        return b.op("MIRROR_PAD", x, amounts, options=MirrorPadOptions())
    for axis in np.flatnonzero(amounts.any(axis=1)).tolist():
        require_room((sum(amounts[axis].tolist()),))
        x = b.gather(x, np.pad(np.arange(x.shape[axis]), amounts[axis], mode), axis)
    return x


@reads("DepthToSpace")
def depth_to_space(b: Builder, x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    image = b.move_axis(x, 1, -1)
    if mode == "CRD":
        channels = b.reshape(image, (*image.shape[:3], -1, blocksize**2))
        image = b.reshape(b.move_axis(channels, 3, 4), image.shape)
    return b.move_axis(b.op("DEPTH_TO_SPACE", image, options=BlockOptions(block_size=blocksize)), -1, 1)


@reads("SpaceToDepth")
def space_to_depth(b: Builder, x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    image = b.op("SPACE_TO_DEPTH", b.move_axis(x, 1, -1), options=BlockOptions(block_size=blocksize))
    if mode == "CRD":
        channels = b.reshape(image, (*image.shape[:3], blocksize**2, -1))
        image = b.reshape(b.move_axis(channels, 3, 4), image.shape)
    return b.move_axis(image, -1, 1)


@reads("ReverseSequence")
def reverse_sequence(b: Builder, x: Tensor, lengths: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    options = ReverseSequenceOptions(time_axis=time_axis, batch_axis=batch_axis)
    return b.op("REVERSE_SEQUENCE", x, lengths, options=options)


@reads("Trilu")
def triangle(b: Builder, x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    rows, columns = x.shape[-2:]
    require(x.size, f"its input {x} is empty")
    diagonals = np.arange(columns) - np.arange(rows)[:, None]
    first = b.reshape(k, ()) if k else b.full((), 0, DType.INT64)
    return b.where(b.test("GREATER_EQUAL" if upper else "LESS_EQUAL", diagonals, first), x, 0)
