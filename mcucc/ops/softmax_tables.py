"""The tables of quantised softmax, with the bits of TFLM's fixed-point functions."""

from __future__ import annotations

import math

import numpy as np

from mcucc.graph import Array
from mcucc.graph.fixed_point import quantize_multiplier, requantize

Q31 = 1 << 31
DIFFERENCE_BITS = 26
"""The fraction bits of a scaled distance from the greatest input."""


def _times(a: Array | int, b: Array | int) -> Array:
    return np.asarray((a * b + (Q31 >> 1)) >> 31)


def _halved(values: Array, times: int) -> Array:
    return np.asarray((values + (1 << times - 1) - (values < 0)) >> times)


def negative_exp(values: Array, fraction_bits: int = DIFFERENCE_BITS) -> Array:
    """exp in Q31 of fixed-point values up to 0: a series about -1/8, times a factor for each bit from 1/4 up."""
    quarter = 1 << fraction_bits - 2
    rest = (values & quarter - 1) - quarter
    x = (rest << 31 - fraction_bits) + (Q31 >> 3)
    square = _times(x, x)
    higher = _times(_halved(_times(square, square), 2) + _times(square, x), round(Q31 / 3))
    centre = round(Q31 * math.exp(-1 / 8))
    result = centre + _times(centre, x + _halved(higher + square, 1))
    for bit in range(33 - fraction_bits):
        factor = round(Q31 * math.exp(-(2.0 ** (bit - 2))))
        result = np.where((rest - values) & quarter << bit, _times(result, factor), result)
    return np.where(values == 0, Q31 - 1, result)


def difference_scaling(scale: float) -> tuple[int, int, int]:
    """The multiplier and shift that take a distance to Q5.26, and the greatest distance that TFLM lets count."""
    multiplier, shift = quantize_multiplier(min(scale * 2**DIFFERENCE_BITS, Q31 - 1))
    return multiplier, shift, min(255, math.floor(31 * 2.0 ** (DIFFERENCE_BITS - shift)))


def exponentials(scale: float) -> Array:
    """exp(-scale * distance) for 8-bit distances, as far as it adds anything to a sum with 19 fraction bits."""
    multiplier, shift, radius = difference_scaling(scale)
    table = negative_exp(requantize(-np.arange(radius + 1), multiplier, shift))
    return table[: np.flatnonzero(table >= 1 << 11)[-1] + 1].astype(np.int32)
