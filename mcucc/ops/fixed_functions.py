"""TFLM's fixed-point functions, from which the tables of 8-bit activations take their very bits."""

from __future__ import annotations

import numpy as np

from mcucc.graph import Array
from mcucc.ops.softmax_tables import negative_exp

ONE = (1 << 31) - 1


def high_multiply(a: Array | int, b: Array | int, bits: int = 31) -> Array:
    return np.asarray((a * b + (1 << bits - 1)) >> bits)


def rounding_shift(values: Array, shift: int) -> Array:
    return np.asarray((values + (1 << shift - 1) - (values < 0)) >> shift) if shift else values


def _newton(half: Array) -> Array:
    """1 / half in Q2.29, for a Q31 `half` from 1/2 up."""
    x = 1515870810 + high_multiply(half, -1010580540)
    for _ in range(3):
        x = x + 4 * high_multiply(x, (1 << 29) - high_multiply(half, x))
    return x


def reciprocal(half: Array) -> Array:
    """`mcucc_reciprocal`."""
    return np.asarray(np.minimum(2 * _newton(half), ONE))


def logistic(values: Array) -> Array:
    """From Q4.27 to Q31."""
    upper = reciprocal((negative_exp(-np.abs(values), 27) + ONE + 1) >> 1)
    return np.select([values > 0, values < 0], [upper, ONE - upper], 1 << 30)


def tanh(values: Array) -> Array:
    """From Q4.27 to Q31."""
    half = (negative_exp(-np.abs(values), 26) + ONE + 1) >> 1
    return np.asarray(np.sign(values) * np.minimum(4 * (_newton(half) - (1 << 29)), ONE))


def inverse_sqrt(values: Array) -> tuple[Array, Array]:
    """A multiplier and a left shift for 1 / sqrt of each value, from 1 to 2^29: five Newton steps in Q3.28."""
    pairs = (31 - np.frexp(values)[1].astype(np.int64)) // 2 - 1
    half = rounding_shift((values << 2 * pairs) >> 1, 1)
    x = np.full_like(values, 1 << 28)
    for _ in range(5):
        cube = np.minimum(high_multiply(high_multiply(x, x), x) << 6, ONE)
        x = np.minimum((high_multiply(3 << 27, x) - high_multiply(half, cube)) << 3, ONE)
    multipliers = high_multiply(x, 1518500250) << np.maximum(pairs - 11, 0)
    return np.where(values > 1, multipliers, ONE), np.where(values > 1, np.minimum(pairs - 11, 0), 0)
