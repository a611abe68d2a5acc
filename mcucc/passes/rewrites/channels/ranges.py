"""What is known of each channel's stored values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, Tensor


@dataclass(frozen=True)
class Range:
    low: Array
    high: Array

    @staticmethod
    def whole(tensor: Tensor) -> Range:
        return Range(*(np.full(tensor.shape[-1], limit, np.int64) for limit in tensor.dtype.limits))

    def including(self, value: int) -> Range:
        return Range(np.minimum(self.low, value), np.maximum(self.high, value))

    def clamped(self, low: float, high: float) -> Range:
        return Range(np.clip(self.low, int(low), int(high)), np.clip(self.high, int(low), int(high)))

    def tiled(self, channels: int) -> Range:
        """For a tensor in which several pixels lie side by side along the last axis."""
        times = channels // len(self.low)
        return Range(np.tile(self.low, times), np.tile(self.high, times))

    def is_only(self, value: Array | int) -> Array:
        return np.asarray((self.low == value) & (self.high == value))
