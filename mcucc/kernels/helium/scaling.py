"""Requantisation in vectors, which is TFLM's own arithmetic and so needs no bound on the sums."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from mcucc.graph import Array, DType
from mcucc.kernels import bounds
from mcucc.kernels.layers import Filtering, Spatial

Layer = TypeVar("Layer", bound=Filtering)


def scalable(layer: Layer) -> Layer | None:
    """The layer as `requantize` of macros.h needs it: no shift goes left, and none is 0 if signs are fixed."""
    if layer.input.dtype is not DType.INT8 or layer.output.dtype is not DType.INT8:
        return None
    layer = bounds.settled(layer)
    return layer if layer.shifts.max() <= -fixes_signs(layer) else None


def fixes_signs(layer: Filtering) -> int:
    return int(bounds.needs_sign_fix(layer).any())


def output_params(layer: Spatial) -> dict[str, int]:
    low, high = map(int, layer.clamp)
    return {"zero_point": layer.output.zero_point, "low": low, "high": high}


def stream(*parts: Array) -> Array:
    """Each part has a row for each group. The stream holds the first rows of all of them, then the second ones."""
    rows = [np.ascontiguousarray(part).reshape(len(part), -1).view(np.int8) for part in parts]
    return np.concatenate(rows, axis=1).ravel()
