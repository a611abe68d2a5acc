"""Pools, in any number of dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcucc.formats.onnx.builder import Builder, along, constant
from mcucc.formats.onnx.operators.indexing import scatter_nd
from mcucc.formats.onnx.table import Ints, Results, reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.formats.onnx.windows import AutoPad, Window, as_image, in_two_dimensions, sliding_options, windows_of
from mcucc.ir import Array, DType, Tensor
from mcucc.ir.options import PoolOptions
from mcucc.util.errors import require


@reads("GlobalAveragePool")
def global_average(b: Builder, x: Tensor) -> Tensor:
    return b.reduce("MEAN", x, range(2, x.rank))


@reads("GlobalMaxPool")
def global_maximum(b: Builder, x: Tensor) -> Tensor:
    return b.reduce("REDUCE_MAX", x, range(2, x.rank))


@reads("GlobalLpPool")
def global_norm(b: Builder, x: Tensor, *, p: int = 2) -> Tensor:
    return b.apply("POW", b.reduce("SUM", b.apply("POW", b.apply("ABS", x), p), range(2, x.rank)), 1 / p)


@reads("MaxPool")
def maximum(
    b: Builder,
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    pads: Ints = (),
    storage_order: int = 0,
    strides: Ints = (),
) -> Results:
    windows = _rounded(windows_of(x, kernel_shape, strides, dilations, pads, auto_pad), ceil_mode)
    places = _places_of_greatest(b, x, windows, by_columns=bool(storage_order)) if any(b.wanted[1:]) else None
    return _greatest(b, x, windows), places


def _places_of_greatest(b: Builder, x: Tensor, windows: Sequence[Window], *, by_columns: bool) -> Tensor:
    """As indices into all of x, with its axes flattened."""
    counts, pixels = [each.count for each in windows], math.prod(x.shape[2:])
    require_room((*x.shape[:2], *counts, math.prod(each.kernel for each in windows)))
    # A tap in the padding becomes the window's first or last tap inside the input.
    inside = []
    for axis, each in enumerate(windows):
        taps = _taps(each) - each.before
        is_inside = (taps >= 0) & (taps < each.size)
        low, high = np.where(is_inside, taps, each.size - 1).min(axis=1), np.where(is_inside, taps, 0).max(axis=1)
        shape = [1] * 2 * len(windows)
        shape[axis], shape[axis + len(windows)] = taps.shape
        inside.append(np.clip(taps, low[:, None], high[:, None]).reshape(shape))
    read = np.ravel_multi_index(inside, x.shape[2:]).reshape(math.prod(counts), -1)
    told = np.ravel_multi_index(inside, x.shape[2:], order="F" if by_columns else "C").ravel()
    best = b.op("ARG_MAX", b.gather(b.reshape(x, (-1, pixels)), read, 1), 2, dtype=DType.INT32)
    places = b.gather(constant(told, DType.INT64), b.add(best, np.arange(0, read.size, read.shape[1])))
    return b.reshape(b.add(places, np.arange(0, x.size, pixels)[:, None]), (*x.shape[:2], *counts))


@reads("MaxUnpool")
def unpool(
    b: Builder,
    x: Tensor,
    places: Tensor,
    output_shape: Ints = (),
    *,
    kernel_shape: Ints,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    windows = windows_of(x, kernel_shape, strides, (), pads, "NOTSET")
    shape = (*x.shape[:2], *((each.size - 1) * each.stride + each.kernel - sum(each.margins) for each in windows))
    require(output_shape in ((), shape), "its output_shape is not its own, and runtimes disagree on what that means")
    zeros = b.full((math.prod(shape),), 0, x.dtype)
    return b.reshape(scatter_nd(b, zeros, b.reshape(places, (-1, 1)), b.reshape(x, (-1,))), shape)


def _greatest(b: Builder, x: Tensor, windows: Sequence[Window]) -> Tensor:
    least = -math.inf if x.dtype is DType.FLOAT32 else x.dtype.limits[0]
    if not _is_plain(windows):
        return _axis_by_axis(b, "REDUCE_MAX", x, windows, least)
    if b.for_tflite and "extra_padding" in sliding_options(windows):
        x, windows = _padded(b, x, windows, least)
    return _pooled(b, "MAX_POOL_2D", x, windows)


@reads("AveragePool")
def average(
    b: Builder,
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    windows = windows_of(x, kernel_shape, strides, dilations, pads, auto_pad)
    rounded = _rounded(windows, ceil_mode)
    if count_include_pad:  # What `ceil_mode` adds never counts.
        x, unpadded = _padded(b, x, windows, 0)
        rounded = [replace(u, after=r.after - w.after) for u, r, w in zip(unpadded, rounded, windows, strict=True)]
    if _is_plain(rounded) and not (b.for_tflite and "extra_padding" in sliding_options(rounded)):
        return _pooled(b, "AVERAGE_POOL_2D", x, rounded)
    total = _axis_by_axis(b, "SUM", x, rounded, 0)
    counts = np.ones(())
    for axis, each in enumerate(rounded, 2):
        taps = _taps(each) - each.before
        counts = counts * ((taps >= 0) & (taps < each.size)).sum(axis=1).reshape(along(axis, x.rank))
    return b.div(total, counts)


@reads("LpPool")
def norm(
    b: Builder,
    x: Tensor,
    *,
    kernel_shape: Ints,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: Ints = (),
    p: int = 2,
    pads: Ints = (),
    strides: Ints = (),
) -> Tensor:
    windows = _rounded(windows_of(x, kernel_shape, strides, dilations, pads, auto_pad), ceil_mode)
    return b.apply("POW", _axis_by_axis(b, "SUM", b.apply("POW", b.apply("ABS", x), p), windows, 0), 1 / p)


def _rounded(windows: Sequence[Window], ceil_mode: int) -> list[Window]:
    """With `ceil_mode`, a last window may hang over the padding, unless it would begin in it."""

    def longer(each: Window) -> Window:
        missing = -(each.before + each.size + each.after - each.span) % each.stride
        begins_inside = each.count * each.stride < each.before + each.size
        return replace(each, after=each.after + missing) if ceil_mode and begins_inside else each

    require(all(min(each.margins) >= 0 for each in windows), "its pads must not be negative")
    return list(map(longer, windows))


def _is_plain(windows: Sequence[Window]) -> bool:
    """Whether our pools take them. Each window must hold some of the input."""
    return len(windows) <= 2 and all(each.dilation == 1 and max(each.margins) < each.kernel for each in windows)


def _padded(b: Builder, x: Tensor, windows: Sequence[Window], value: float) -> tuple[Tensor, list[Window]]:
    padded = b.pad(x, [(0, 0), (0, 0), *(each.margins for each in windows)], value)
    return padded, [
        replace(each, size=size, before=0, after=0) for each, size in zip(windows, padded.shape[2:], strict=True)
    ]


def _pooled(b: Builder, op: str, x: Tensor, windows: Sequence[Window]) -> Tensor:
    windows = in_two_dimensions(windows)
    options = PoolOptions(window=tuple(each.kernel for each in windows), **sliding_options(windows))
    return as_image(b, x, lambda image: b.op(op, image, options=options))


def _taps(window: Window) -> Array:
    """For each output, the positions of its window in the padded input."""
    require(window.count > 0, f"a window of {window.span} does not fit in {window.size} elements; enlarge the input")
    require_room((window.count, window.kernel))
    return np.arange(window.count)[:, None] * window.stride + np.arange(window.kernel) * window.dilation


def _axis_by_axis(b: Builder, op: str, x: Tensor, windows: Sequence[Window], filler: float) -> Tensor:
    x, _ = _padded(b, x, windows, filler)
    for axis, window in enumerate(windows, 2):
        x = b.reduce(op, b.gather(x, _taps(window), axis), [axis + 1], keeps_dims=False)
    return x
