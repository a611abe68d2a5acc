"""Convolutions and matrix products both sum inputs times weights. This describes such a sum, in every type."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mcucc.ir import Array, DType, Tensor
from mcucc.ir.fixed_point import activation_range, quantize_multiplier
from mcucc.ir.step import Argument, Binding, Field, Kernel
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.weights import as_float, compact, operand, stored_name, stored_table
from mcucc.util.errors import require


@dataclass(frozen=True)
class Arithmetic:
    """The types and scales of one layer's sums, from which integer_arithmetic.h or float_arithmetic.h is filled in."""

    source: Tensor
    weights: Tensor
    bias: Tensor | None
    output: Tensor
    axis: int
    clamp: tuple[float, float]
    scales: tuple[float, ...]
    """The factors from a sum to an output value. There is one for the layer, one for each channel, or none."""
    sum_type: str
    """A `uint32_t` wraps as TFLM's sum does. An `int32_t` stands in for 64 bits where the weights prove it enough."""
    rounds_once: bool = False
    """A 32-bit sum is scaled with one rounding, as in LiteRT's FULLY_CONNECTED, and not with TFLM's two."""
    may_quantize_input: bool = False
    """A hybrid layer may. One whose weights the file dequantises first is an ordinary float layer."""

    @staticmethod
    def between(
        source: Tensor, weights: Tensor, bias: Tensor | None, output: Tensor, axis: int, *, float_product: bool
    ) -> Arithmetic:
        """With `float_product`, the scales of input and weights are multiplied in float32, as TFLM does in places."""
        clamp = activation_range("NONE", output)
        if source.dtype is DType.FLOAT32:
            weights = compact(weights, axis)
            is_hybrid = weights.dtype.numpy.kind != "f"
            scales = weights.quantization.scales if is_hybrid and weights.quantization else ()
            return Arithmetic(source, weights, bias and as_float(bias), output, axis, clamp, scales, "float")

        assert weights.quantization
        products = source.scale * np.array(weights.quantization.scales)
        if len(products) == 1 and float_product:
            with np.errstate(over="ignore"):
                products = products.astype(np.float32).astype(np.float64)
        return Arithmetic(source, weights, bias, output, axis, clamp, tuple(products / output.scale), "uint32_t")

    def widened(self) -> Arithmetic:
        """Returns the same arithmetic with the 64-bit sum that TFLM gives most int16 layers."""
        if self.source.dtype is not DType.INT16 or self.wide:
            return self
        bias, sum_type = self.bias, "int64_t"
        if bias and bias.dtype is not DType.INT64:
            require(bias.is_constant, "a bias that is computed at run time must be int64")
            bias = replace(bias, dtype=DType.INT64, data=bias.value.astype(np.int64))
        if self.weights.is_constant:
            magnitudes = np.abs(self.filters.astype(np.int32) - self.weights.zero_point)
            sum_type = "int32_t" if magnitudes.sum(axis=1).max() < 1 << 16 else sum_type
        return replace(self, bias=bias, sum_type=sum_type)

    def with_weights(self, values: Array) -> Arithmetic:
        """The same constant weights, laid out with the output channels first."""
        return replace(self, weights=replace(self.weights, shape=values.shape, data=values), axis=0)

    @property
    def wide(self) -> bool:
        """Whether it follows TFLM's int16 arithmetic, in which the sum never wraps and is rounded once."""
        return self.sum_type in ("int32_t", "int64_t")

    @property
    def filters(self) -> Array:
        """A row of constant weights for each output channel."""
        return np.moveaxis(self.weights.value, self.axis, 0).reshape(self.channels, -1)

    @property
    def is_float(self) -> bool:
        return self.source.dtype is DType.FLOAT32

    @property
    def channels(self) -> int:
        return self.weights.shape[self.axis]

    @cached_property
    def scaling(self) -> tuple[Array, Array]:
        """The fixed-point multipliers and shifts. There is only one of each if all channels agree."""
        limit = 2.0 ** (13 if self.wide else 30)
        usable = all(math.isfinite(scale) and 0 <= scale < limit for scale in self.scales)
        require(usable, f"its scales would multiply each sum by {max(self.scales):g}; quantise the model again")
        scales = self.scales[:1] if len(set(self.scales)) == 1 else self.scales
        multipliers, shifts = zip(*map(quantize_multiplier, scales), strict=True)
        return np.array(multipliers, np.int32), np.array(shifts, np.int8)

    def filtering(self) -> dict[str, Any] | None:
        """The fields that `Filtering` adds to `Spatial`, if this is a layer that it can describe."""
        weights, bias = self.weights, self.bias
        is_usual_type = weights.dtype is DType.FLOAT32 if self.is_float else weights.dtype is DType.INT8
        if not is_usual_type or not weights.is_constant or (bias and not bias.is_constant):
            return None
        is_offset_int16 = self.output.dtype is DType.INT16 and self.output.zero_point
        if not self.is_float and (weights.zero_point or is_offset_int16):
            return None
        kind = np.float32 if self.is_float else np.int64
        multipliers, shifts = (
            (np.zeros(0, np.int64),) * 2
            if self.is_float
            else (np.broadcast_to(values, self.channels).astype(np.int64) for values in self.scaling)
        )
        offsets = bias.value.ravel().astype(kind) if bias else np.zeros(self.channels, kind)
        return dict(weights=weights.value, bias=offsets, multipliers=multipliers, shifts=shifts, wide=self.wide)

    @property
    def variant(self) -> str:
        usual = "s8" if self.source.dtype is DType.INT16 else suffix(self.source.dtype)
        stored = stored_name(self.weights)
        parts = [
            suffix(self.source.dtype),
            f"by_{stored}" if stored != usual else "",
            "offset" if self.weights.zero_point and not self.is_float else "",
            {"int32_t": "wide", "int64_t": "long"}.get(self.sum_type, ""),
            "once" if self.rounds_once else "",
            f"to_{suffix(self.output.dtype)}" if self.output.dtype is not self.source.dtype else "",
        ]
        return "_".join(filter(None, parts))

    @property
    def bindings(self) -> dict[str, Binding]:
        """The bindings for a kernel that calls mcucc_centre_$math, mcucc_weight_$math and mcucc_finish_$math."""
        types = {"T": c_type(self.source.dtype), "Out": c_type(self.output.dtype), "Sum": self.sum_type}
        own: dict[str, Binding] = {"stored": stored_name(self.weights)}
        if self.is_float:
            own["scaled"] = int(bool(self.scales))
        else:
            own |= types | {
                "asymmetric": int(self.weights.zero_point != 0),
                "Total": "mcucc_u64" if self.wide else "mcucc_u32",
                "Signed": "int64_t" if self.wide else "int32_t",
                "requantize": "mcucc_requantize" + ("_wide" if self.wide else "_once" if self.rounds_once else ""),
            }
        source = "portable/core/float_arithmetic" if self.is_float else "portable/core/integer_arithmetic"
        return {**types, "math": self.variant, "arithmetic": Kernel(source, self.variant, own)}

    def blocked(self, lanes: int) -> dict[str, Binding]:
        """The bindings for a kernel that sums this many channels at once, and gives them to $finish."""
        bindings = {**self.bindings, "lanes": lanes}
        return {**bindings, "finish": Kernel("portable/core/finish", f"{self.variant}_x{lanes}", bindings)}

    @property
    def params(self) -> dict[str, Field]:
        low, high = self.clamp
        if self.is_float:
            scales = np.array(self.scales, np.float32) if self.scales else None
            return {"low": low, "high": high, "channel_mask": -(len(self.scales) > 1), "scales": scales}
        multipliers, shifts = self.scaling
        return {
            "input_zero_point": self.source.zero_point,
            "weight_zero_point": self.weights.zero_point,
            "output_zero_point": self.output.zero_point,
            "low": low - self.output.zero_point,
            "high": high - self.output.zero_point,
            "channel_mask": -(len(multipliers) > 1),
            "multipliers": multipliers,
            "shifts": shifts,
        }

    @property
    def bias_operand(self) -> Argument:
        """The kernel's argument for the bias. A bias of zeros becomes a null pointer, and takes no flash."""
        is_zero = self.bias and self.bias.is_constant and not self.bias.value.any()
        return None if is_zero else operand(self.bias, "biases")

    def stored(self, values: Array, axes: str) -> Array:
        """Returns this layer's weights as they go to flash. `values` has them rearranged, along the named axes."""
        return stored_table(replace(self.weights, shape=values.shape, data=values), "weights", axes)
