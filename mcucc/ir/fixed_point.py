"""TFLM's fixed-point arithmetic, for what is worked out at compile time."""

from __future__ import annotations

import math

import numpy as np

from mcucc.ir.dtype import DType
from mcucc.ir.tensor import Array, Tensor

ACTIVATION_BOUNDS = {
    "NONE": (-math.inf, math.inf),
    "RELU": (0.0, math.inf),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}


def round_away(value: float) -> int:
    """C's `round`: halves go away from zero."""
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


def quantize_multiplier(real: float) -> tuple[int, int]:
    """A Q31 multiplier and a shift, positive to the left, such that real = multiplier * 2^(shift - 31)."""
    fraction, shift = math.frexp(real)
    multiplier = round_away(fraction * 2**31)
    if multiplier == 2**31:
        multiplier, shift = multiplier // 2, shift + 1
    return (0, 0) if shift < -31 else (multiplier, shift)


def real_multiplier(multiplier: int, shift: int) -> float:
    """Returns the real factor that a multiplier and its shift stand for."""
    return math.ldexp(multiplier, shift - 31)


def short_multiplier(multiplier: Array | int) -> Array:
    """Rounds a Q31 multiplier to Q15, as TFLM does for 16- and 64-bit arithmetic."""
    return np.asarray(np.minimum((np.asarray(multiplier, np.int64) + (1 << 15)) >> 16, 0x7FFF))


def requantize(values: Array, multiplier: Array | int, shift: Array | int) -> Array:
    """`mcucc_requantize` on arrays: a rounding high multiply, then a second rounding in the shift."""
    left, right = np.maximum(shift, 0).astype(np.int64), np.maximum(np.negative(shift), 0).astype(np.int64)
    scaled = (np.asarray(values, np.int64) << left).astype(np.int32).astype(np.int64)
    high = (scaled * np.asarray(multiplier, np.int64) + 2**30) >> 31
    return np.asarray((high + ((1 << right) >> 1) - ((high < 0) & (right > 0))) >> right)


def activation_range(activation: str, output: Tensor) -> tuple[float, float]:
    """The least and greatest stored value after a fused activation. Both are ints for an integer output."""
    return bounds_as_stored(ACTIVATION_BOUNDS[activation], output)


def bounds_as_stored(bounds: tuple[float, float], output: Tensor) -> tuple[float, float]:
    """Returns the stored values for two real ones, within the limits of the output's type."""
    low, high = bounds
    if output.dtype is DType.FLOAT32:
        return low, high
    least, greatest = output.dtype.limits

    def stored(bound: float) -> int:
        with np.errstate(over="ignore"):
            steps = float(np.float32(bound) / np.float32(output.scale or 1.0))
        rounded = steps if math.isinf(steps) else output.zero_point + round_away(steps)
        return int(min(max(rounded, least), greatest))

    return stored(low), stored(high)
