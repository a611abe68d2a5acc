"""Operators that read or write an image at many places: GridSample and Col2Im."""

from __future__ import annotations

import itertools
import math
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from mcucc.formats.onnx.builder import Builder, constant
from mcucc.formats.onnx.table import Ints, reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.formats.onnx.windows import windows_of
from mcucc.ir import DType, Tensor
from mcucc.util.errors import require

Padding: TypeAlias = Literal["zeros", "border", "reflection"]


@reads("GridSample", note="Not cubic")
def grid_sample(
    b: Builder,
    x: Tensor,
    grid: Tensor,
    *,
    align_corners: int = 0,
    mode: Literal["linear", "bilinear", "nearest"] = "linear",
    padding_mode: Padding = "zeros",
) -> Tensor:
    """Each sample is a weighted sum of the pixels at the corners around it."""
    batch, channels, *sizes = x.shape
    fits = x.size and x.rank <= 5 and (grid.shape[0], grid.shape[-1]) == (batch, len(sizes))
    require(fits, f"its grid {grid} does not fit {x}")
    pixels, points = b.reshape(b.move_axis(x, 1, -1), (-1, channels)), b.reshape(grid, (batch, -1, len(sizes)))
    neighbours = []
    for axis, size in enumerate(sizes):
        at = _position(b, b.item(points, 2, -1 - axis), size, padding_mode, aligns_corners=bool(align_corners))
        low = b.apply("ROUND" if mode == "nearest" else "FLOOR", at)
        share = constant(0) if mode == "nearest" else b.sub(at, low)
        pairs = [(low, b.sub(1, share)), (b.add(low, 1), share)][: 1 if mode == "nearest" else 2]
        neighbours.append([_tap(b, *pair, size, math.prod(sizes[axis + 1 :])) for pair in pairs])
    starts, terms = constant(np.arange(batch)[:, None] * math.prod(sizes), DType.INT32), []
    for corner in itertools.product(*neighbours):
        offsets, weights = zip(*corner, strict=True)
        values = b.gather(pixels, reduce(b.add, offsets, starts))
        terms.append(b.mul(values, b.reshape(reduce(b.mul, weights), (batch, -1, 1))))
    return b.move_axis(b.reshape(reduce(b.add, terms), (*grid.shape[:-1], channels)), -1, 1)


def _position(b: Builder, coordinate: Tensor, size: int, padding: Padding, *, aligns_corners: bool) -> Tensor:
    """From -1 to 1, to pixels."""
    start, span = (0.0, size - 1) if aligns_corners else (-0.5, size)
    distance = b.mul(b.add(coordinate, 1), span / 2)
    if padding == "reflection" and span:
        distance = b.sub(span, b.apply("ABS", b.sub(b.apply("FLOOR_MOD", distance, 2 * span), span)))
    return b.add(distance, start) if padding == "zeros" else b.clamp(b.add(distance, start), 0, size - 1)


def _tap(b: Builder, index: Tensor, weight: Tensor, size: int, stride: int) -> tuple[Tensor, Tensor]:
    """An offset that is inside the image, and a weight that is 0 if the index was not."""
    inside = b.clamp(index, 0, size - 1)
    return b.mul(b.cast(inside, DType.INT32), stride), b.where(b.test("EQUAL", inside, index), weight, 0)


@reads("Col2Im")
def columns_to_image(
    b: Builder,
    x: Tensor,
    image_shape: Ints,
    block_shape: Ints,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    """Adds each block into the padded image, and then cuts the padding off."""
    image = Tensor("", x.dtype, (x.shape[0], x.shape[1] // math.prod(block_shape), *image_shape))
    windows = windows_of(image, block_shape, strides, dilations, pads, "NOTSET")
    padded, counts = [each.size + sum(each.margins) for each in windows], [each.count for each in windows]
    require(x.shape[2:] == (math.prod(counts),), f"its input {x} does not hold {counts} blocks")
    require_room((*block_shape, math.prod(counts)))
    grids = np.indices((*block_shape, *counts), sparse=True)
    places = [grids[axis] * w.dilation + grids[axis + len(windows)] * w.stride for axis, w in enumerate(windows)]
    targets = np.ravel_multi_index(places, padded).ravel()
    rows = b.transpose(b.reshape(x, (-1, targets.size)), (1, 0))
    sums = b.transpose(b.op("UNSORTED_SEGMENT_SUM", rows, targets, math.prod(padded)), (1, 0))
    cuts = [(-each.before, -each.after) for each in windows]
    return b.pad(b.reshape(sums, (*image.shape[:2], *padded)), [(0, 0), (0, 0), *cuts])
