"""Chooses how dsp/mixed/mixed_macros.h turns a mixed layer's sums into outputs, and computes its operands."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import Array, DType, Quantization, Tensor
from mcucc.ir.step import table
from mcucc.kernels.common import bounds
from mcucc.kernels.common.mixed.layers import AnyMixed, Mixed
from mcucc.kernels.dsp.packing import words_of
from mcucc.kernels.dsp.scaling import prepared

ANY_SCALE, ROUNDS_ONCE, UNSCALED = 3, 4, 5
SATURATES, RECTIFIES, CLAMPS = range(3)
ROUNDING_NAMES = ("", "signed", "lshift", "any", "once", "")
ROUNDING_CYCLES = (4, 6, 9, 13, 5, 1)
"""For one output: the instructions of `scale`, and a store."""
CLAMP_CYCLES = 6


@dataclass(frozen=True)
class MixedScaling:
    layer: Mixed
    words: Array
    """A multiplier and a divisor for each channel."""
    rounding: int
    may_share: bool = True

    @property
    def is_shared(self) -> bool:
        return self.may_share and bool((self.words == self.words[0]).all())

    @property
    def limits(self) -> int:
        if self.layer.output.dtype is DType.INT16 and tuple(self.layer.clamp) == (0, DType.INT16.limits[1]):
            return RECTIFIES
        return CLAMPS if self.layer.is_scaled and bounds.needs_clamp(self.layer) else SATURATES

    @property
    def bindings(self) -> dict[str, int]:
        size = self.layer.output.dtype.itemsize
        flags = {"shared_scale": int(self.is_shared and self.layer.is_scaled), "unsigned": int(self.layer.is_unsigned)}
        return {"rounding": self.rounding, "limits": self.limits, "size": size, **flags}

    @property
    def suffixes(self) -> list[str]:
        names = ROUNDING_NAMES[self.rounding], ("", "relu", "clamps")[self.limits], "scales" * (not self.is_shared)
        return [*filter(None, names), self.layer.result_name]

    def block_cycles(self, pixels: int) -> int:
        """For four channels. Each may load its scale and its clamp, in 3 cycles for either."""
        clamps = self.limits == CLAMPS
        loads = 3 * (not self.is_shared or clamps) + 3 * clamps
        return 4 * (loads + pixels * (ROUNDING_CYCLES[self.rounding] + CLAMP_CYCLES * clamps))

    def packed(self, channels: Array, biases: Array, weights: Array, layout: str) -> Array:
        """`channels` has those of each block, and `biases` and `weights` have a row of words for each block."""
        if not self.layer.is_scaled:
            return table(weights.ravel(), "filters", f"{len(channels)} x [{layout}].")
        scales = [] if self.is_shared else [words_of(self.words[channels], "<u4")]
        blocks = np.hstack([biases, weights, *scales]).ravel()
        first = self.words[0] if self.is_shared else self.words[0, :0]
        text = f"{len(channels)} x [4 int32 biases, {layout}{'' if self.is_shared else ', 4 x [multiplier, divisor]'}]."
        return table(
            np.concatenate([first, blocks]), "filters", "One multiplier and divisor, then " * self.is_shared + text
        )


def _as_signed(layer: AnyMixed) -> AnyMixed:
    """With 128 taken from its values and zero points, a uint8 layer has the same sums and the same steps."""
    if not layer.is_unsigned:
        return layer

    def signed(tensor: Tensor) -> Tensor:
        return Tensor(
            tensor.name, DType.INT8, tensor.shape, Quantization.per_tensor(tensor.scale, tensor.zero_point - 128)
        )

    low, high = layer.clamp
    return replace(layer, input=signed(layer.input), output=signed(layer.output), clamp=(low - 128, high - 128))


def scaled(layer: AnyMixed) -> tuple[AnyMixed, MixedScaling]:
    """Returns the layer to pack, and the cheapest scaling that is exact for it."""
    if not layer.is_scaled:
        return layer, MixedScaling(layer, np.zeros((layer.output_channels, 2), np.uint32), UNSCALED)
    if not layer.rounds_once and (ready := prepared(_as_signed(layer))):
        layer = replace(ready[0], input=layer.input, output=layer.output, clamp=layer.clamp)
        return layer, MixedScaling(layer, ready[1].words, int(ready[1].rounding))
    right, left = np.maximum(-layer.shifts, 0), np.maximum(layer.shifts, 0)
    divisors = right if layer.rounds_once else right + (left << 8) + ((right > 0).astype(np.int64) << 31)
    words = np.stack([2 * layer.multipliers, divisors], axis=1).astype(np.uint32)
    return layer, MixedScaling(layer, words, ROUNDS_ONCE if layer.rounds_once else ANY_SCALE)
