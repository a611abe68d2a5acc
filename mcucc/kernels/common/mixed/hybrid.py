"""A hybrid layer has float values and quantised weights. Its input becomes int16 as it runs, a band at a time."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import Binding, Field, Kernel, table
from mcucc.kernels.common import forms
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Convolution, Spatial
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.mixed.product import Multiply

LEAST_LIMIT = 1 << 10
"""A filter so long that its values must stay below this, for its sum to fit 32 bits, is computed in float."""


@dataclass(frozen=True, kw_only=True)
class HybridConvolution(MixedConvolution):
    """Its `bias`, `multipliers` and `shifts` are 0."""

    channels: Array
    """The weights' scale and the float bias of each output channel."""
    limit: int
    """The integer that the largest magnitude in a band becomes."""

    @property
    def value_type(self) -> DType:
        return DType.INT16

    @property
    def is_scaled(self) -> bool:
        return False


def as_hybrid(layer: Spatial, arithmetic: Arithmetic) -> HybridConvolution | None:
    """Returns None for a depthwise layer, which uses each value too seldom to pay for converting it."""
    weights, bias, count = arithmetic.weights, arithmetic.bias, arithmetic.channels
    is_hybrid = arithmetic.may_quantize_input and weights.dtype in (DType.INT8, DType.INT4) and arithmetic.scales
    if not is_hybrid or arithmetic.axis or not weights.is_constant or (bias and not bias.is_constant):
        return None
    zeros = np.zeros(count, np.int64)
    plain = Convolution(
        **vars(layer), weights=weights.value.astype(np.int16), bias=zeros, multipliers=zeros, shifts=zeros
    )
    limit = min((1 << 15) - 1, ((1 << 31) - 1) // max(int(np.abs(plain.filters).sum(axis=1).max()), 1) - 1)
    if limit < LEAST_LIMIT:
        return None
    columns = np.broadcast_to(arithmetic.scales, count), bias.value.ravel() if bias else zeros
    return HybridConvolution(
        **vars(forms.flattened(plain) if weights.shape[-1] == layer.input_channels else plain),
        is_int4=weights.dtype is DType.INT4,
        channels=np.column_stack(columns).astype(np.float32),
        limit=limit,
    )


@dataclass(frozen=True)
class HybridMultiply(Multiply):
    """An instance of generic/mixed/hybrid_multiply.h, which wraps the integer product."""

    @property
    def _bounds(self) -> tuple[int, int]:
        """Whether the activation has a lower and an upper bound."""
        low, high = (math.isfinite(each) and abs(each) < 1e38 for each in self.product.layer.clamp)
        return int(low), int(high)

    @property
    def kernel(self) -> Kernel:
        integer, (low, high) = super().kernel, self._bounds
        bindings: dict[str, Binding] = {"multiply": integer, "has_low": low, "has_high": high}
        return self.product.shared("hybrid_multiply", integer.variant + "_low" * low + "_high" * high, bindings)

    def fields(self, group: int = 0) -> dict[str, Field]:
        layer = self.product.layer
        assert isinstance(layer, HybridConvolution)
        channels = layer.channels.reshape(layer.groups, -1, 2)[group]
        differ = bool((channels != channels[0]).any())
        return {
            **super().fields(group),
            "limit": float(layer.limit),
            "low": float(layer.clamp[0]),
            "high": float(layer.clamp[1]),
            "channel_step": 2 * differ,
            "channels": table(
                channels if differ else channels[0],
                "channels",
                "For each channel: the scale of its weights, and its bias.",
            ),
        }

    def cycles(self, windows: int, values: int) -> float:
        """A value is read once to find the largest, and once to be converted. Each channel loads its scale and bias."""
        floats = 90 + 13 * values + self.product.layer.group_outputs * (14 + windows * (11 + 4 * sum(self._bounds)))
        return super().cycles(windows, values) + self.product.float_pace * floats
