"""Requantisation in vectors, which is TFLM's own arithmetic and so needs no bound on the sums."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import Filtering, Pairwise, Spatial
from mcucc.kernels.common.steps import clamp_params


def rounding(layer: Filtering) -> str:
    """The cheapest way of macros.h that is exact."""
    signed = bounds.needs_sign_fix(layer).any()
    return "CAREFUL" if layer.shifts.max() > -int(signed) else "SIGNED" if signed else "PLAIN"


def scaling(layer: Filtering, channels: Array) -> Array:
    """What `requantize` reads for vectors of these channels, which are along the last axis."""
    parts = [np.maximum(layer.shifts, 0), layer.multipliers, np.minimum(layer.shifts, 0)]
    return np.stack([part[channels] for part in parts[rounding(layer) != "CAREFUL" :]], axis=-2).astype("<i4")


def variant(size: str, layer: Filtering, flags: dict[str, int]) -> str:
    return "_".join([size, rounding(layer).lower(), *(name for name, value in flags.items() if value)])


def output_params(layer: Spatial | Pairwise) -> dict[str, int]:
    return {"zero_point": layer.output.zero_point, **clamp_params(layer)}


def stream(*parts: Array) -> Array:
    """Each part has a row for each group. The stream holds the first rows of all of them, then the second ones."""
    rows = [np.ascontiguousarray(part).reshape(len(part), -1).view(np.int8) for part in parts]
    return np.concatenate(rows, axis=1).ravel()
