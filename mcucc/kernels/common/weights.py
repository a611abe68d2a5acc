"""Weights keep their file's type in flash where they can. runtime_c/portable/core/weights.h reads each type."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType, Tensor
from mcucc.ir.step import Argument, Read, table
from mcucc.kernels.common.c_types import suffix

# A float layer takes constant weights of all these types.
FLOAT_WEIGHTS = (DType.FLOAT32, DType.FLOAT16, DType.INT8, DType.UINT8, DType.INT4)


def is_float_operand(tensor: Tensor) -> bool:
    """Whether it is float32, or a constant whose real value is known."""
    known = tensor.dtype is DType.FLOAT16 or (tensor.dtype in FLOAT_WEIGHTS and tensor.quantization is not None)
    return tensor.dtype is DType.FLOAT32 or (tensor.is_constant and known)


def as_float(tensor: Tensor) -> Tensor:
    """Converts a float operand to float32."""
    if tensor.dtype is DType.FLOAT32:
        return tensor
    values = _signed(tensor).value.astype(np.float32)
    if tensor.dtype is not DType.FLOAT16 and (quantization := tensor.quantization):
        along = [-1 if axis == quantization.axis else 1 for axis in range(tensor.rank)] if tensor.rank > 1 else [-1]
        values = (values - np.reshape(quantization.zero_points, along)) * np.reshape(quantization.scales, along)
    with np.errstate(over="ignore"):
        return Tensor.constant(tensor.name, values.astype(np.float32))


def compact(weights: Tensor, channel_axis: int) -> Tensor:
    """Keeps a float layer's weights quantised if one scale for each output channel restores them, or converts them."""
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
    """Returns the suffix of the C function that reads these weights."""
    return "s4" if weights.dtype is DType.INT4 else suffix(weights.dtype)


def stored_array(weights: Tensor) -> Array:
    if weights.dtype is DType.INT4:
        halves = np.pad(weights.value.ravel(), (0, weights.size % 2)).view(np.uint8) & 0xF
        return np.asarray(halves[::2] | halves[1::2] << 4)
    return weights.value.view(np.uint16) if weights.dtype is DType.FLOAT16 else weights.value


def stored_table(weights: Tensor, name: str, axes: str = "") -> Array:
    """Returns a constant as it goes to flash, with a description that gives its shape and the meaning of its axes."""
    packing = {DType.INT4: ", two int4 values to a byte, low half first", DType.FLOAT16: ", as the bits of float16"}
    layout = f"The {name}, of shape {list(weights.shape)}{axes and ', by '}{axes}{packing.get(weights.dtype, '')}."
    return table(stored_array(weights), name, layout)


def operand(tensor: Tensor | None, name: str = "weights") -> Argument:
    """A kernel's argument for weights or a bias, which may be absent, constant or computed."""
    if tensor is None:
        return None
    return stored_table(tensor, name) if tensor.is_constant else Read(tensor)
