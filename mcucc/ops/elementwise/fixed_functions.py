"""TFLM's fixed-point functions, in NumPy. They make tables and folded constants equal to TFLM's bit for bit."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mcucc.ir import Array
from mcucc.ops.elementwise.formula import round_half_away

ONE = (1 << 31) - 1


def high_multiply(a: Array | int, b: Array | int, bits: int = 31) -> Array:
    return np.asarray((np.asarray(a) * b + (1 << bits - 1)) >> bits)


def rounding_shift(values: Array, shift: int) -> Array:
    return np.asarray((values + (1 << shift - 1) - (values < 0)) >> shift) if shift else values


def negative_exp(values: Array, fraction_bits: int) -> Array:
    """exp in Q31 of fixed-point values up to 0: a series about -1/8, times a factor for each bit from 1/4 up."""
    quarter = 1 << fraction_bits - 2
    rest = (values & quarter - 1) - quarter
    x = (rest << 31 - fraction_bits) + (1 << 28)
    square = high_multiply(x, x)
    higher = high_multiply(
        rounding_shift(high_multiply(square, square), 2) + high_multiply(square, x), round(2**31 / 3)
    )
    centre = round(2**31 * math.exp(-1 / 8))
    result = centre + high_multiply(centre, x + rounding_shift(higher + square, 1))
    for bit in range(33 - fraction_bits):
        factor = round(2**31 * math.exp(-(2.0 ** (bit - 2))))
        result = np.where((rest - values) & quarter << bit, high_multiply(result, factor), result)
    return np.where(values == 0, ONE, result)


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


def inverse_sqrt_q20(values: Array) -> Array:
    """`mcucc_inverse_sqrt_q20`, for values from 1 to 2^29."""
    pairs = (31 - np.frexp(values)[1].astype(np.int64)) // 2 - 1
    half = rounding_shift((values << 2 * pairs) >> 1, 1)
    root = np.full_like(values, 1 << 28)
    for _ in range(5):
        cube = np.minimum(high_multiply(high_multiply(root, root), root) << 6, ONE)
        root = (high_multiply(3 << 27, root) - high_multiply(half, cube)) << 3
    multipliers = high_multiply(root, 1518500250) << np.maximum(pairs - 11, 0)
    return np.where(values > 1, high_multiply(1 << np.minimum(pairs + 9, 20), multipliers), 1 << 20)


def sigmoid_table() -> Array:
    """For sigmoid.h. Each entry is raised by half of what a straight line to the next would miss."""
    values = 65536 / (1 + np.exp(-np.arange(513) / 48))
    table = np.round(values[:-1:2] + (values[1::2] - (values[:-1:2] + values[2::2]) / 2) / 2)
    return np.asarray(np.append(table[:-1], 65535), np.uint16)


def _sigmoid_at(values: Array, bits: int, beyond: int) -> Array:
    table, (index, rest) = sigmoid_table().astype(np.int64), np.divmod(np.abs(values), 1 << bits)
    inside = np.minimum(index, 254)
    return np.where(index > 254, beyond, (table[inside] << bits) + rest * np.diff(table)[inside])


def logistic_q15(values: Array) -> Array:
    """`mcucc_logistic_q15`."""
    upper = (_sigmoid_at(values, 9, 0x7FFF << 10) + 512) >> 10
    return np.asarray(np.where(values < 0, 32768 - upper, upper))


def tanh_q15(values: Array) -> Array:
    """`mcucc_tanh_q15`."""
    return np.asarray(np.sign(values) * ((_sigmoid_at(values, 8, 0xFFFF << 8) - (1 << 23) + 128) >> 8))


def interpolation_table(
    function: Callable[[Array], Array], input_scale: float, output_scale: float, zero_point: int = 0
) -> Array:
    """For interpolate.h, in float32. Each entry makes up for half of the error at the middle of its step."""
    ends = np.array([-32768, 32767], np.float32)
    (first, last), (least, greatest) = np.float32(input_scale) * (ends - zero_point), np.float32(output_scale) * ends
    step = (last - first) / 512
    starts = first + np.arange(513, dtype=np.float32) * step
    starts[-1] = last
    values, middles = (
        np.nan_to_num(function(points), nan=least, neginf=least) * (65536 / (greatest - least))
        for points in (starts, starts[:-1] + step / 2)
    )
    samples, middles = (round_half_away(np.clip(each, -1e9, 1e9)) for each in (values, middles))
    errors = round_half_away((np.clip(values[1:], -1e9, 1e9) + samples[:-1].astype(np.float32)) / 2) - middles
    return np.asarray(np.clip(samples - np.append(round_half_away(errors / 2), 0), -32768, 32767), np.int16)


def interpolate(table: Array, values: Array) -> Array:
    """`mcucc_interpolate`."""
    index, rest = np.divmod(values.astype(np.int64) + 32768, 128)
    slopes: Array = np.diff(table.astype(np.int64))
    return np.asarray(table[index] + ((slopes[index] * rest + 64) >> 7))
