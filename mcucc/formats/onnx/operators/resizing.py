"""Resize and Upsample. Where our own resizing operators do not sample alike, each axis is gathered by a table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mcucc.formats.onnx.builder import Builder, axis_of
from mcucc.formats.onnx.table import Floats, Ints, reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.formats.onnx.windows import as_image
from mcucc.ir import Array, DType, Tensor
from mcucc.ir.options import ResizeOptions
from mcucc.util.errors import require

Mode: TypeAlias = Literal["nearest", "linear", "cubic"]
Transform: TypeAlias = Literal[
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn"
]
Rounding: TypeAlias = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_OUR_OPTIONS: dict[Transform, ResizeOptions] = {
    "asymmetric": ResizeOptions(),
    "half_pixel": ResizeOptions(has_half_pixel_centers=True),
    "align_corners": ResizeOptions(aligns_corners=True),
}


@dataclass(frozen=True)
class _Axis:
    size: int
    count: int
    """The size of the output."""
    scale: float

    def positions(self, transform: Transform) -> Array:
        """Where each output lies in the input. In float32, so that they round as ONNX Runtime's do."""
        at, scale = np.arange(self.count, dtype=np.float32), np.float32(self.scale)
        if transform == "align_corners":
            return at * (self.size - 1) / max(self.count - 1, 1)
        if transform == "asymmetric" or (transform == "pytorch_half_pixel" and self.count == 1):
            return at / scale
        centres = (at + 0.5) / scale
        if transform == "half_pixel_symmetric":
            centres += (self.size - self.count / scale) / 2
        return centres if transform == "tf_half_pixel_for_nn" else centres - 0.5

    def inside(self, positions: Array) -> Array:
        return np.clip(positions, 0, self.size - 1)

    @property
    def exact(self) -> _Axis:
        """As our operators see it, which are given only the sizes."""
        return _Axis(self.size, self.count, self.count / self.size)


@reads("Upsample")
def upsample(b: Builder, x: Tensor, scales: Floats, *, mode: Literal["nearest", "linear"] = "nearest") -> Tensor:
    axes = _scaled_axes(x, dict(enumerate(scales)))
    if mode == "linear":
        return _interpolated(b, x, axes, "asymmetric", _triangle)
    rounded = [(np.ceil if each.scale < 1 else np.floor)(each.positions("asymmetric")) for each in axes]
    return _nearest(b, x, axes, rounded)


@reads("Resize", note="Its scales or sizes must be constants")
def resize(
    b: Builder,
    x: Tensor,
    roi: Floats = (),
    scales: Floats = (),
    sizes: Ints = (),
    *,
    antialias: int = 0,
    axes: Ints = (),
    coordinate_transformation_mode: Transform = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Mode = "nearest",
    nearest_mode: Rounding = "round_prefer_floor",
) -> Tensor:
    if b.opset < 11:
        return upsample(b, x, roi, mode="nearest" if mode == "nearest" else "linear")
    chosen = [axis_of(axis, x.rank) for axis in axes or range(x.rank)]
    if sizes:
        ratios = [size / x.shape[axis] for axis, size in zip(chosen, sizes, strict=True)]
        if keep_aspect_ratio_policy != "stretch":
            ratios = [(min if keep_aspect_ratio_policy == "not_larger" else max)(ratios)] * len(ratios)
        resized = _scaled_axes(x, dict(zip(chosen, ratios, strict=True)), round_up_from=0.5)
    else:
        resized = _scaled_axes(x, dict(zip(chosen, scales, strict=True)))
    transform = coordinate_transformation_mode
    if mode == "nearest":
        positions = [each.positions(transform if each.scale != 1 else "asymmetric") for each in resized]
        return _nearest(b, x, resized, list(map(_ROUNDINGS[nearest_mode], positions)))
    weight = _triangle if mode == "linear" else lambda distance: _cubic(distance, cubic_coeff_a)
    return _interpolated(b, x, resized, transform, weight, widens=bool(antialias), drops_outside=bool(exclude_outside))


def _scaled_axes(x: Tensor, scales: dict[int, float], round_up_from: float = 1.0) -> list[_Axis]:
    ratios = [scales.get(axis, 1.0) for axis in range(x.rank)]
    counts = [
        math.floor(float(np.float32(size * ratio)) + 1 - round_up_from)
        for size, ratio in zip(x.shape, ratios, strict=True)
    ]
    require(x.size and min(counts) > 0, f"it resizes {x} to {counts}")
    require_room(tuple(counts))
    return list(map(_Axis, x.shape, counts, ratios))


def _spatial(axes: list[_Axis]) -> bool:
    return len(axes) in (3, 4) and axes[0].scale == axes[1].scale == 1


def _resized(b: Builder, op: str, x: Tensor, axes: list[_Axis], options: ResizeOptions) -> Tensor:
    size = (1, *(each.count for each in axes[2:]))[-2:]
    return as_image(b, x, lambda image: b.op(op, image, size, options=options))


def _nearest(b: Builder, x: Tensor, axes: list[_Axis], positions: list[Array]) -> Tensor:
    indices = [each.inside(at) for each, at in zip(axes, positions, strict=True)]
    repeats = (
        each.count % each.size == 0 and (at == np.arange(each.count) // (each.count // each.size)).all()
        for each, at in zip(axes, indices, strict=True)
    )
    if _spatial(axes) and all(repeats):
        # With half-pixel centres, no position is near enough to a whole number for float32 to round it wrongly.
        return _resized(b, "RESIZE_NEAREST_NEIGHBOR", x, axes, _OUR_OPTIONS["half_pixel"])
    for axis, at in enumerate(indices):
        x = x if np.array_equal(at, np.arange(x.shape[axis])) else b.gather(x, at, axis)
    return x


def _triangle(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance, 0))


def _cubic(distance: Array, a: float) -> Array:
    near, far = ((a + 2) * distance - a - 3) * distance**2 + 1, a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _interpolated(
    b: Builder,
    x: Tensor,
    axes: list[_Axis],
    transform: Transform,
    weight: Callable[[Array], Array],
    *,
    widens: bool = False,
    drops_outside: bool = False,
) -> Tensor:
    """With `widens`, the filter grows as the image shrinks, against aliasing."""
    if x.dtype in (DType.INT8, DType.UINT8) and weight is _triangle and not widens:  # ONNX Runtime truncates.
        b.notes.append(f"In {b.origin}, bytes are interpolated as floats, so a result can be off by 1.")
        return b.cast(_interpolated(b, b.cast(x, DType.FLOAT32), axes, transform, weight), x.dtype)
    require(x.dtype is DType.FLOAT32, f"it interpolates {x.dtype}; quantise the model in the QDQ format")
    if weight is _triangle and _spatial(axes) and not (widens and any(each.scale < 1 for each in axes)):
        for ours, options in _OUR_OPTIONS.items():
            pairs = (
                (each.inside(each.positions(transform)), each.inside(each.exact.positions(ours))) for each in axes[2:]
            )
            if all(np.allclose(*pair, rtol=0, atol=1e-5) for pair in pairs):
                return _resized(b, "RESIZE_BILINEAR", x, axes, options)
    for axis, each in enumerate(axes):
        if each.scale == 1:
            continue
        zoom, positions = min(each.scale, 1) if widens else 1, each.positions(transform)[:, None]
        reach = math.ceil((1 if weight is _triangle else 2) / zoom)
        require_room((each.count, 2 * reach))
        taps = np.floor(positions) + np.arange(1 - reach, reach + 1)
        weights = weight(np.abs(taps - positions) * zoom) * ((taps == each.inside(taps)) | (not drops_outside))
        weights = (weights / weights.sum(axis=1, keepdims=True)).reshape(*taps.shape, *(1,) * (x.rank - axis - 1))
        x = b.reduce("SUM", b.mul(b.gather(x, each.inside(taps), axis), weights), [axis + 1], keeps_dims=False)
    return x
