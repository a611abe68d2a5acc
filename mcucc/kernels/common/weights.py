"""The forms that weights keep in flash, which runtime_c/portable/core/weights.h reads."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType, Tensor
from mcucc.ir.step import Argument, Read
from mcucc.kernels.common.c_types import suffix

# A float layer takes constant weights of all these types.
FLOAT_WEIGHTS = (DType.FLOAT32, DType.FLOAT16, DType.INT8, DType.UINT8, DType.INT4)


def is_float_operand(tensor: Tensor) -> bool:
    """Whether it is float32, or a constant whose real value is known."""
    known = tensor.dtype is DType.FLOAT16 or (tensor.dtype in FLOAT_WEIGHTS and tensor.quantization is not None)
    return tensor.dtype is DType.FLOAT32 or (tensor.is_constant and known)


def as_float(tensor: Tensor) -> Tensor:
    """A float operand as float32."""
    if tensor.dtype is DType.FLOAT32:
        return tensor
    values = _signed(tensor).value.astype(np.float32)
    if tensor.dtype is not DType.FLOAT16 and (quantization := tensor.quantization):
        along = [-1 if axis == quantization.axis else 1 for axis in range(tensor.rank)] if tensor.rank > 1 else [-1]
        values = (values - np.reshape(quantization.zero_points, along)) * np.reshape(quantization.scales, along)
    with np.errstate(over="ignore"):
        return Tensor.constant(tensor.name, values.astype(np.float32))


def compact(weights: Tensor, channel_axis: int) -> Tensor:
    """A float layer's weights, as small as they came if a scale for each output channel restores them."""
    if weights.dtype is DType.FLOAT16:
        return weights if np.isfinite(weights.value).all() else as_float(weights)
    quantization = weights.quantization
    if weights.dtype is DType.FLOAT32 or quantization is None:
        return weights
    fits = not any(quantization.zero_points) and (len(quantization.scales) == 1 or quantization.axis == channel_axis)
    return _signed(weights) if fits else as_float(weights)


def _signed(weights: Tensor) -> Tensor:
    """The first hybrid models called their int8 weights uint8."""
    if weights.dtype is DType.UINT8 and weights.quantization and not any(weights.quantization.zero_points):
        return replace(weights, dtype=DType.INT8, data=weights.value.view(np.int8))
    return weights


def stored_name(weights: Tensor) -> str:
    """Names the function that reads them."""
    return "s4" if weights.dtype is DType.INT4 else suffix(weights.dtype)


def stored_array(weights: Tensor) -> Array:
    if weights.dtype is DType.INT4:
        halves = np.pad(weights.value.ravel(), (0, weights.size % 2)).view(np.uint8) & 0xF
        return np.asarray(halves[::2] | halves[1::2] << 4)
    return weights.value.view(np.uint16) if weights.dtype is DType.FLOAT16 else weights.value


def operand(tensor: Tensor | None) -> Argument:
    """A kernel's argument for weights or a bias, which may be absent, constant or computed."""
    if tensor is None:
        return None
    return stored_array(tensor) if tensor.is_constant else Read(tensor)
