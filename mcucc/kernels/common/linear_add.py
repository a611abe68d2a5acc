"""ADD of int8 tensors as `(a * A >> 8) + (b * B >> 8) + C >> 21`: one rounding in place of TFLM's six."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.ir.fixed_point import real_multiplier, requantize
from mcucc.kernels.common.layers import ADD_SHIFT, Add

VALUES = np.arange(-128, 128)
FRACTION = 21
"""The fraction bits of the sum."""
STEEPENINGS = (0, 2**-22, 2**-20, 2**-18)
"""Halves round away from zero. If the scales give exact halves, only slightly larger factors do the same."""


def linear_form(layer: Add) -> dict[str, int] | None:
    """Looks for factors and an offset that give TFLM's result for all 65,536 pairs."""
    left, right = (
        requantize(VALUES - tensor.zero_point << ADD_SHIFT, *scaling)
        for tensor, scaling in ((layer.left, layer.left_scaling), (layer.right, layer.right_scaling))
    )
    results = requantize(left[:, None] + right, *layer.output_scaling) + layer.output.zero_point
    for steepening in STEEPENINGS:
        unit = real_multiplier(*layer.output_scaling) * (1 + steepening) * 2 ** (ADD_SHIFT + FRACTION + 8)
        factors = (
            round(unit * real_multiplier(*layer.left_scaling)),
            round(unit * real_multiplier(*layer.right_scaling)),
        )
        if max(map(abs, factors)) < 1 << 31 and (offset := _offset(factors, results, layer.clamp)) is not None:
            return {"left": factors[0], "right": factors[1], "offset": offset}
    return None


def _offset(factors: tuple[int, int], results: Array, clamp: tuple[float, float]) -> int | None:
    """Returns an offset with which the sum never wraps and gives these results after the clamp, if any does."""
    heights = (VALUES * factors[0] >> 8)[:, None] + (VALUES * factors[1] >> 8)
    low, high = map(int, clamp)
    short = (np.clip(results, low, high) << FRACTION) - heights
    least = short.max(where=results > low, initial=-(1 << 31) - heights.min())
    limit = (short + (1 << FRACTION)).min(where=results < high, initial=(1 << 31) - heights.max())
    return int(least) if least < limit else None
