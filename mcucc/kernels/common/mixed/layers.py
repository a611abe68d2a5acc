"""Mixed layers are the integer layers with constant weights that the int8 kernels leave.

They have int16 or uint8 values, int4 weights, weights with a zero point, groups, or an extreme scale.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.fixed_point import requantize, short_multiplier
from mcucc.ir.step import Field
from mcucc.kernels.common import bounds, forms
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.c_types import suffix
from mcucc.kernels.common.layers import Convolution, Depthwise, Filtering, Spatial
from mcucc.kernels.common.steps import clamp_params

FEW_CHANNELS = 8
"""A depthwise layer with a depth multiplier, on up to this many channels, is computed as a convolution."""
LEAST_DEPTHWISE_CHANNELS = 4
MOST_BIAS = 1 << 46
"""With a smaller bias and a 15-bit multiplier, TFLM's 64-bit product does not wrap."""
TIE_BITS = 20
"""An 8-bit output can lie exactly between two steps only if its multiplier ends in more zero bits than this."""


@dataclass(frozen=True)
class Mixed(Filtering):
    """`weights` are the stored ones less their zero point. It is never `wide`: its sums have 32 bits."""

    weight_zero_point: int = 0
    """Adding it to the weights gives int8 values, also if the file has uint8 ones."""
    is_int4: bool = False
    rounds_once: bool = False
    """The product with the multiplier is not rounded, and the right shift, of at least 1, rounds halves up."""

    @property
    def is_unsigned(self) -> bool:
        """Whether its input and output are uint8."""
        return self.input.dtype is DType.UINT8

    @property
    def value_type(self) -> DType:
        """The type of the values that the weights are multiplied with."""
        return self.input.dtype

    @property
    def is_scaled(self) -> bool:
        """If not, the product stores its sums as they are."""
        return True

    @property
    def result_name(self) -> str:
        """The end of the name of its product."""
        return f"to_{suffix(self.output.dtype)}" if self.is_scaled else "to_sums"

    def matrix(self, blocks: Array | None, weight_offset: int, groups: int = 1) -> dict[str, Field]:
        """Returns a `struct mcucc_mixed_matrix`."""
        line = self.output_channels * self.output.dtype.itemsize
        clamp = clamp_params(self) if self.is_scaled else {}
        return {
            "output": {"pixel_bytes": line, "zero_point": self.output.zero_point, **clamp},
            "blocks": blocks,
            "weight_offset": weight_offset,
            "group_bytes": line // groups,
        }


@dataclass(frozen=True)
class MixedConvolution(Mixed, Convolution):
    """If its weights have fewer channels than its input, both are in groups."""

    @property
    def group_inputs(self) -> int:
        return int(self.weights.shape[-1])

    @property
    def groups(self) -> int:
        return self.input_channels // self.group_inputs

    @property
    def group_outputs(self) -> int:
        return self.output_channels // self.groups

    @property
    def is_pointwise(self) -> bool:
        return super().is_pointwise and self.groups == 1


@dataclass(frozen=True)
class MixedDepthwise(Mixed, Depthwise):
    pass


AnyMixed = TypeVar("AnyMixed", bound=Mixed)


def as_mixed(layer: Spatial, arithmetic: Arithmetic) -> Mixed | None:
    """Returns None for a layer that needs more than 32-bit sums, or that is no mixed layer at all."""
    weights, bias, tensors = arithmetic.weights, arithmetic.bias, (layer.input, layer.output)
    is_unsigned = all(each.dtype is DType.UINT8 for each in (*tensors, weights))
    is_signed = weights.dtype in (DType.INT8, DType.INT4) and all(
        each.dtype is DType.INT8 or (each.dtype is DType.INT16 and not each.zero_point) for each in tensors
    )
    zero_point = weights.zero_point - 128 * is_unsigned
    if not (is_signed or is_unsigned) or not weights.is_constant or (bias and not bias.is_constant):
        return None
    if not -128 <= zero_point <= 127:
        return None
    multipliers, shifts = (np.broadcast_to(each, arithmetic.channels).astype(np.int64) for each in arithmetic.scaling)
    if arithmetic.rounds_once and not (multipliers % (1 << TIE_BITS)).all():  # LiteRT rounds halves away from zero.
        return None
    plain: Filtering = (Depthwise if arithmetic.axis else Convolution)(
        **vars(layer),
        weights=weights.value.astype(np.int16) - weights.zero_point,
        bias=bias.value.ravel().astype(np.int64) if bias else np.zeros(arithmetic.channels, np.int64),
        multipliers=short_multiplier(multipliers) << 16 if arithmetic.wide else multipliers,
        shifts=shifts,
    )
    if np.abs(plain.bias * 1.0).max() >= MOST_BIAS:
        return None
    if isinstance(plain, Depthwise) and _has_few_channels(plain):
        plain = forms.as_convolution(plain)
    elif isinstance(plain, Depthwise) and plain.output_channels > plain.input_channels:
        plain = Convolution(**{**vars(plain), "weights": plain.weights.transpose(3, 1, 2, 0)})  # groups of one input
    elif isinstance(plain, Convolution) and plain.weights.shape[-1] == plain.input_channels:
        plain = forms.flattened(plain)
    mixed = (MixedDepthwise if isinstance(plain, Depthwise) else MixedConvolution)(
        **vars(plain),
        weight_zero_point=zero_point,
        is_int4=weights.dtype is DType.INT4 and not weights.zero_point,
        rounds_once=arithmetic.wide or arithmetic.rounds_once,
    )
    mixed = _simplify_constant_channels(mixed, wraps=not arithmetic.wide)
    if (arithmetic.wide and not bounds.fits(mixed, 32).all()) or (mixed.rounds_once and mixed.shifts.max() >= 0):
        return None
    return mixed


def _has_few_channels(layer: Depthwise) -> bool:
    multiplies = layer.output_channels > layer.input_channels
    return layer.input_channels <= (FEW_CHANNELS if multiplies else LEAST_DEPTHWISE_CHANNELS - 1)


def _simplify_constant_channels(layer: AnyMixed, *, wraps: bool) -> AnyMixed:
    """Like `bounds.simplify_constant_channels`, for either rounding, and for sums of 64 bits unless it `wraps`."""
    low, high = (int(limit) - layer.output.zero_point for limit in layer.clamp)
    least, greatest = (np.clip(_scaled(layer, sums), low, high).astype(np.int64) for sums in layer.accumulator_range())
    constant = ((least == greatest) & (bounds.never_wraps(layer) | (not wraps))) | (layer.multipliers == 0)
    by_weight = constant if isinstance(layer, Depthwise) else constant[:, None, None, None]
    return replace(
        layer,
        weights=np.where(by_weight, 0, layer.weights).astype(np.int16),
        bias=np.where(constant, 8 * least, layer.bias),
        multipliers=np.where(constant, 1 << 30, layer.multipliers),
        shifts=np.where(constant, -2, layer.shifts),
    )


def _scaled(layer: Mixed, sums: Array) -> Array:
    if not layer.rounds_once:
        return requantize(sums, layer.multipliers, layer.shifts)
    doubled = (sums.astype(object) * layer.multipliers.astype(object)) >> (30 - layer.shifts).astype(object)
    return np.asarray((doubled + 1) >> 1)
