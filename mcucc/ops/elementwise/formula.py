"""What an elementwise operator computes, as a C expression and as the same function in NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.fixed_point import activation_range, quantize_multiplier, requantize
from mcucc.util.errors import require


@dataclass(frozen=True)
class Formula:
    name: str
    """Part of the kernel's name. Two formulas with the same name and types must have the same `code`."""
    code: str
    """A C expression of the elements `a` and `b`, and of the fields of `p`."""
    value: Callable[..., Array]
    """The same function on NumPy arrays, which folds constants and fills tables."""
    params: Mapping[str, Any] = field(default_factory=dict)
    header: str = "core/common"
    """The file of runtime_c/portable/ that `code` needs."""
    cycles: int = 2
    zero: int | None = None
    """For a division, the value of `b` at which it fails."""

    def always(self, node: Node) -> Formula:
        """Serves as the `formula` function of an operator that has no other formula."""
        return self


def multiplier_for(real: float) -> tuple[int, int]:
    require(math.isfinite(real) and abs(real) < 1 << 30, f"its scales differ by {real:g}; quantise the model again")
    return quantize_multiplier(real)


def centred(values: Array, tensor: Tensor) -> Array:
    return np.asarray(values, np.int64) - tensor.zero_point


def round_half_away(values: Array) -> Array:
    wide = np.asarray(values, np.float64)
    return np.asarray(np.copysign(np.floor(np.abs(wide) + 0.5), wide))


def saturated(values: Array, dtype: DType) -> Array:
    """Clamps values to the limits of an integer type. A NaN becomes the least value."""
    low, high = dtype.limits
    return np.asarray(np.where(values > low, np.minimum(values, high), low), dtype.numpy)


@dataclass(frozen=True)
class Scaling:
    """`struct mcucc_scaling`. Calling it is `mcucc_scale`."""

    zero_point: int
    multiplier: int
    shift: int

    @staticmethod
    def of(tensor: Tensor, real: float) -> Scaling:
        return Scaling(tensor.zero_point, *multiplier_for(real))

    def __call__(self, values: Array, bits: int) -> Array:
        return requantize((np.asarray(values, np.int64) - self.zero_point) << bits, self.multiplier, self.shift)


@dataclass(frozen=True)
class Rescaling:
    """`struct mcucc_rescaling`. Calling it is `mcucc_rescale`."""

    multiplier: int
    shift: int
    zero_point: int
    low: int
    high: int

    @staticmethod
    def of(output: Tensor, real: float, activation: str = "NONE") -> Rescaling:
        low, high = (int(bound) - output.zero_point for bound in activation_range(activation, output))
        return Rescaling(*multiplier_for(real), output.zero_point, low, high)

    def store(self, steps: Array) -> Array:
        return np.asarray(np.clip(steps, self.low, self.high) + self.zero_point)

    def __call__(self, values: Array) -> Array:
        return self.store(requantize(values, self.multiplier, self.shift))
