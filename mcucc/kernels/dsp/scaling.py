"""The operands of `requantize` in assembly.h, and the proof that they give TFLM's bits."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Field
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import AnyFiltering, Pairwise, Spatial
from mcucc.kernels.common.steps import clamp_params

LEAST_SHIFT = 2
"""A divisor of 2^(32 - shift) must be a positive int32."""
NUDGED_SHIFT = 12
"""1 more in the divisor moves an unsaturated result by less than 2^(shift - 24), and that must be under 2^-shift."""
CAREFUL_SHIFT = 24
"""Past this, the divisor needs its own low byte."""
AMPLIFYING_SHIFT = 16
"""And past this, its second byte."""


class Care(IntEnum):
    """The forms of `requantize`, cheapest first. A layer takes the first that is right for all its channels."""

    QUICK = 0
    CAREFUL = 1
    AMPLIFYING = 2


@dataclass(frozen=True)
class Scaling:
    words: Array
    """A multiplier and a divisor for each channel."""
    care: Care = Care.QUICK

    @property
    def cycles(self) -> int:
        """For one output, with its store."""
        return (4, 6, 9)[self.care]

    @property
    def traits(self) -> list[str]:
        return [self.care.name.lower()] if self.care else []


def prepared(given: AnyFiltering) -> tuple[AnyFiltering, Scaling] | None:
    """The layer to pack and its scaling, if the DSP kernels can compute it."""
    if not (layer := bounds.settled(given)):
        return None
    return _with_scaling(layer) or _with_scaling(bounds.with_tame_thresholds(layer))


def _with_scaling(layer: AnyFiltering) -> tuple[AnyFiltering, Scaling] | None:
    shifts, gains, signed = np.maximum(-layer.shifts, 0), np.maximum(layer.shifts, 0), bounds.needs_sign_fix(layer)
    if ((shifts >= LEAST_SHIFT) & (~signed | (shifts <= NUDGED_SHIFT))).all():
        care, divisors = Care.QUICK, (1 << 32 - shifts) + signed
    else:
        care, divisors = Care.AMPLIFYING if gains.any() else Care.CAREFUL, _careful_divisors(shifts) + 256 * gains
        never_wraps = bounds.fits(layer, 31 - gains - _left_shifts(shifts)).all()
        if not never_wraps or shifts.max() > (AMPLIFYING_SHIFT if gains.any() else CAREFUL_SHIFT):
            return None
    return layer, Scaling(np.stack([2 * layer.multipliers, divisors], axis=1).astype(np.uint32), care)


def careful_scale(multiplier: int, shift: int) -> dict[str, Field] | None:
    """A `struct mcucc_dsp_scale`, for values below 2^28."""
    if not multiplier or not 0 <= -shift <= CAREFUL_SHIFT:
        return None
    return {"multiplier": 2 * multiplier, "divisor": int(_careful_divisors(np.array(-shift, np.int64)))}


def _left_shifts(shifts: Array) -> Array:
    return np.where(shifts < LEAST_SHIFT, LEAST_SHIFT, 0)


def _careful_divisors(shifts: Array) -> Array:
    left = _left_shifts(shifts)
    return np.asarray((1 << 32 - shifts - left) + left)


def activation(layer: Spatial | Pairwise) -> dict[str, Field]:
    """A `struct mcucc_dsp_activation`."""
    return {**clamp_params(layer), "is_narrow": int(bounds.needs_clamp(layer))}


def activation_cycles(layer: Spatial | Pairwise, outputs: int) -> int:
    return 30 + 4 * outputs if bounds.needs_clamp(layer) else 0
