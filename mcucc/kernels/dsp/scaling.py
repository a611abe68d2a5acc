"""Computes the operands of `requantize` in dsp/macros.h, and checks the bounds within which it gives TFLM's bits."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Field
from mcucc.kernels import Unmet
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import AnyFiltering, Pairwise, Spatial
from mcucc.kernels.common.steps import clamp_params

LEAST_SHIFT = 2
"""A divisor of 2^(32 - shift) must be a positive int32."""
NUDGED_SHIFT = 12
"""1 more in the divisor moves an unsaturated result by less than 2^(shift - 24), and that must be under 2^-shift."""
MOST_SHIFT = 24
"""The divisor's low byte holds a left shift. With a larger right shift, 2^(32 - shift) would need that byte."""
MOST_SHIFT_WITH_GAIN = 16
"""For a scale of 1 or more, the divisor's second byte holds a left shift too."""
EXTREME = Unmet("a channel's scale is below 2^-25, or its sums are too large for its scale")


class Rounding(IntEnum):
    """The forms of `requantize`, cheapest first. A layer takes the first that is right for all its channels."""

    TWO_MULTIPLIES = 0
    """Each of TFLM's two roundings is one SMMLAR."""
    ROUNDS_NEGATIVES = 1
    """Two more instructions round negative halves down, and allow any scale below 1."""
    SHIFTS_LEFT = 2
    """Three more shift the sum left first, for a scale of 1 or more."""


@dataclass(frozen=True)
class Scaling:
    words: Array
    """A multiplier and a divisor for each channel."""
    rounding: Rounding = Rounding.TWO_MULTIPLIES

    @property
    def cycles(self) -> int:
        """The cycles for one output: the 3, 5 or 8 instructions of `requantize`, and a store."""
        return (4, 6, 9)[self.rounding]

    @property
    def suffixes(self) -> list[str]:
        return [[], ["signed"], ["lshift"]][self.rounding]


def prepared(given: AnyFiltering) -> tuple[AnyFiltering, Scaling] | Unmet | None:
    """Returns the layer to pack and its scaling, or something false if the DSP kernels cannot compute it."""
    if not (layer := bounds.simplify_constant_channels(given)):
        return None
    return _with_scaling(layer) or _with_scaling(bounds.simplify_threshold_channels(layer)) or EXTREME


def _with_scaling(layer: AnyFiltering) -> tuple[AnyFiltering, Scaling] | None:
    shifts, gains, signed = np.maximum(-layer.shifts, 0), np.maximum(layer.shifts, 0), bounds.needs_sign_fix(layer)
    if ((shifts >= LEAST_SHIFT) & (~signed | (shifts <= NUDGED_SHIFT))).all():
        rounding, divisors = Rounding.TWO_MULTIPLIES, (1 << 32 - shifts) + signed
    else:
        rounding, divisors = (
            Rounding.SHIFTS_LEFT if gains.any() else Rounding.ROUNDS_NEGATIVES,
            _divisors_with_shift(shifts) + 256 * gains,
        )
        never_wraps = bounds.fits(layer, 31 - gains - _left_shifts(shifts)).all()
        if not never_wraps or shifts.max() > (MOST_SHIFT_WITH_GAIN if gains.any() else MOST_SHIFT):
            return None
    return layer, Scaling(np.stack([2 * layer.multipliers, divisors], axis=1).astype(np.uint32), rounding)


def scale_fields(multiplier: int, shift: int) -> dict[str, Field] | None:
    """Returns a `struct mcucc_dsp_scale`, for values below 2^28."""
    if not multiplier or not 0 <= -shift <= MOST_SHIFT:
        return None
    return {"multiplier": 2 * multiplier, "divisor": int(_divisors_with_shift(np.array(-shift, np.int64)))}


def _left_shifts(shifts: Array) -> Array:
    return np.where(shifts < LEAST_SHIFT, LEAST_SHIFT, 0)


def _divisors_with_shift(shifts: Array) -> Array:
    left = _left_shifts(shifts)
    return np.asarray((1 << 32 - shifts - left) + left)


def activation(layer: Spatial | Pairwise) -> dict[str, Field]:
    """Returns a `struct mcucc_dsp_activation`."""
    return {**clamp_params(layer), "is_narrow": int(bounds.needs_clamp(layer))}


def activation_cycles(layer: Spatial | Pairwise, outputs: int) -> int:
    """A fused activation that is narrower than int8 costs a call, and about 16 cycles for each word of outputs."""
    return 30 + 4 * outputs if bounds.needs_clamp(layer) else 0
