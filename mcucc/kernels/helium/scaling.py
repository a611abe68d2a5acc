"""Helium requantises in vectors with TFLM's own arithmetic, so it needs no bound on the sums."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import table
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import Filtering, Pairwise, Spatial
from mcucc.kernels.common.steps import clamp_params

ROUNDING_SUFFIXES = {"NEVER_NEGATIVE": [], "ROUNDS_NEGATIVES": ["signed"], "SHIFTS_LEFT": ["lshift"]}


def rounding(layer: Filtering) -> str:
    """Names the cheapest form of `requantize` in helium/macros.h that is exact for this layer."""
    signed = bounds.needs_sign_fix(layer).any()
    return "SHIFTS_LEFT" if layer.shifts.max() > -int(signed) else "ROUNDS_NEGATIVES" if signed else "NEVER_NEGATIVE"


def scaling(layer: Filtering, channels: Array) -> Array:
    """Returns what `requantize` reads for vectors of these channels, which are along the last axis."""
    parts = [np.maximum(layer.shifts, 0), layer.multipliers, np.minimum(layer.shifts, 0)]
    return np.stack([part[channels] for part in parts[rounding(layer) != "SHIFTS_LEFT" :]], axis=-2).astype("<i4")


def scaling_layout(layer: Filtering) -> str:
    return "4 left shifts, " * (rounding(layer) == "SHIFTS_LEFT") + "4 multipliers, 4 shifts"


def variant(size: str, layer: Filtering, flags: dict[str, int]) -> str:
    return "_".join([size, *ROUNDING_SUFFIXES[rounding(layer)], *(name for name, value in flags.items() if value)])


def output_params(layer: Spatial | Pairwise) -> dict[str, int]:
    return {"zero_point": layer.output.zero_point, **clamp_params(layer)}


def pack(*parts: Array, layout: str) -> Array:
    """Each part has a row for each group of channels. Packs the first rows of all parts, then the second, and so on."""
    rows = [np.ascontiguousarray(part).reshape(len(part), -1).view(np.int8) for part in parts]
    return table(np.concatenate(rows, axis=1).ravel().view("<u4"), "filters", f"{len(rows[0])} x [{layout}].")
