"""Requantisation with one multiplication, one addition and one shift. See runtime_c/generic/scale.h."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import Kernel, table
from mcucc.kernels.common import bounds
from mcucc.kernels.common.layers import AnyFiltering, Filtering
from mcucc.kernels.common.steps import Params, clamp_params
from mcucc.targets.target import Goal, Target

MOST_SHIFT = 22
"""Up to this right shift, the zero point times twice the divisor is below 2^30, as the product's upper word is."""
FORM_CYCLES = {"": 6, "signed": 10, "full": 32}
"""A test of the sign, then 3 for a negative sum, or 7. `signed` takes 9 for either, and `full` is a call."""


@dataclass(frozen=True)
class Scaled(Generic[AnyFiltering]):
    """A layer, and the shortest form of requantisation that gives its results."""

    layer: AnyFiltering
    form: str

    @property
    def kernel(self) -> Kernel:
        bindings = {"in_full": int(self.form == "full"), "rounds_negatives": int(self.form == "signed")}
        return Kernel("generic/scale", self.form, bindings)

    @property
    def cycles(self) -> int:
        return FORM_CYCLES[self.form]

    def variant(self, sizes: str) -> str:
        return f"{sizes}_{self.form}" if self.form else sizes

    @property
    def scales(self) -> Array:
        """The multiplier, offset and shift of each channel."""
        layer, zero_point = self.layer, self.layer.output.zero_point
        if self.form == "full":
            return np.column_stack([layer.multipliers, np.full_like(layer.shifts, zero_point), layer.shifts])
        # The upper word has one more fraction bit than TFLM's product. 1 rounds that, and 2^right the division.
        right = -layer.shifts.astype(np.int64)
        offset = 1 + np.where(right > 0, 1 << right, 0) + (2 * zero_point << right)
        return np.column_stack([layer.multipliers, offset, right + 1])

    @property
    def biases(self) -> Array:
        return self.layer.folded_bias().astype(np.int32)

    def channels(self, listed: int | None = None) -> Params:
        """A `struct mcucc_output_channels`, whose array has this many of the channels, or all."""
        each = np.column_stack([self.biases, self.scales])[:listed].astype(np.int32)
        layout = "For each channel: its bias less the weights times the input's zero point, multiplier, offset, shift."
        return {
            "each": table(each, "channels", layout),
            "count": self.layer.output_channels,
            **clamp_params(self.layer),
        }


def scaled(given: AnyFiltering, target: Target) -> Scaled[AnyFiltering] | None:
    """Takes any int8 layer, unless flash matters most: the portable kernels' code and constants are smaller."""
    if target.goal is Goal.FLASH or not (layer := bounds.simplify_constant_channels(given)):
        return None
    if _form(layer) == "full":
        layer = bounds.simplify_threshold_channels(layer)
    return Scaled(layer, _form(layer))


def _form(layer: Filtering) -> str:
    if not (bounds.fits(layer, 30) & (layer.shifts <= 0) & (layer.shifts >= -MOST_SHIFT)).all():
        return "full"
    if layer.clamp[0] == layer.output.zero_point:  # as after a ReLU, so that a negative sum needs no scaling
        return ""
    return "signed" if (layer.shifts < 0).all() else "full"
