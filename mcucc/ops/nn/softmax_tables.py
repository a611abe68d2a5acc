"""The tables of quantised softmax, with the bits of TFLM's fixed-point functions."""

from __future__ import annotations

import math

import numpy as np

from mcucc.ir import Array
from mcucc.ir.fixed_point import quantize_multiplier, requantize
from mcucc.ops.elementwise.fixed_functions import ONE, interpolation_table, negative_exp

DIFFERENCE_BITS = 26
"""The fraction bits of a scaled distance from the greatest input."""


def difference_scaling(scale: float) -> tuple[int, int, int]:
    """The multiplier and shift that take a distance to Q5.26, and the greatest distance that TFLM lets count."""
    multiplier, shift = quantize_multiplier(min(scale * 2**DIFFERENCE_BITS, ONE))
    return multiplier, shift, min(255, math.floor(31 * 2.0 ** (DIFFERENCE_BITS - shift)))


def exponentials(scale: float) -> Array:
    """exp(-scale * distance) for 8-bit distances, as far as it adds anything to a sum with 19 fraction bits."""
    multiplier, shift, radius = difference_scaling(scale)
    table = negative_exp(requantize(-np.arange(radius + 1), multiplier, shift), DIFFERENCE_BITS)
    return table[: np.flatnonzero(table >= 1 << 11)[-1] + 1].astype(np.int32)


def wide_tables() -> dict[str, Array]:
    """For int16: exp from -10 to 0, and 1 / (1 + x) from 0 to 1."""

    def exp(values: Array) -> Array:
        return np.asarray(np.exp(values.astype(np.float64)), np.float32)  # NumPy's own float32 exp varies by CPU

    return {
        "exponentials": interpolation_table(exp, 10 / 65535, 2 / 65535, zero_point=32767),
        "reciprocals": interpolation_table(lambda x: 1 / (1 + x), 1 / 65535, 2 / 65535, zero_point=-32768),
    }
