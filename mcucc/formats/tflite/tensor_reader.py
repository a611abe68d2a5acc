"""Turns a tensor's table in a document into a Tensor."""

from __future__ import annotations

import math

import numpy as np

from mcucc.formats.damage import damaged, quoted
from mcucc.formats.tflite.schema import Document
from mcucc.formats.tflite.sparse import stored_positions
from mcucc.ir import Array, DType, Quantization, Shape, Tensor
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit


def label_of(tensor: Tensor) -> str:
    return f"tensor {tensor.source_index}" + (f" ({quoted(tensor.name)})" if tensor.name else "")


def read_tensor(table: Document, index: int) -> Tensor:
    """Reads everything but its data."""
    tensor = Tensor(table.get("name", ""), DType.VARIANT, (), is_variable=table["is_variable"], source_index=index)
    label = label_of(tensor)
    if table["type"] not in DType.__members__:
        raise ModelError(
            f"The type of {label} is {str(table['type']).lower()}, which mcucc does not compile. "
            "Convert the model to int8, int16 or float32."
        )
    tensor.dtype = DType[table["type"]]

    shape, signature = table.get("shape", ()), table.get("shape_signature", ())
    check_limit(len(shape), limits.MAX_RANK, f"axes, in {label}")
    if any(size < -1 for size in shape):
        raise damaged(f"{label} has a negative size")
    tensor.shape = tuple(abs(int(size)) for size in shape)  # An open axis, -1, is taken as 1.
    sizes = signature if len(signature) == len(shape) else shape
    tensor.dynamic_axes = tuple(axis for axis, size in enumerate(sizes) if size < 0)
    span = math.prod(max(size, 1) for size in tensor.shape) * tensor.dtype.itemsize
    check_limit(span, limits.MAX_TENSOR_BYTES, f"bytes, in {label}, which is {tensor!r}")

    if tensor.dtype.is_numeric and tensor.dtype.numpy.kind in "iu":
        tensor.quantization = _quantization(table.get("quantization", {}), tensor.shape, label)
    return tensor


def _quantization(table: Document, shape: Shape, label: str) -> Quantization | None:
    if table.get("details_type", "NONE") not in ("NONE", "CustomQuantization"):
        raise ModelError(
            f"The model uses {table['details_type']} in {label}, which mcucc does not compile. "
            "Convert it with one scale for each tensor or channel."
        )
    scales, zero_points = table.get("scale", ()), table.get("zero_point", ())
    if len(scales) == 0:
        return None
    if not np.all(np.isfinite(scales)) or np.any(scales < 0):
        raise damaged(f"{label} has a scale that is negative or not finite")
    if len(zero_points) <= 1 or len(scales) == 1:
        zero_points = np.full(len(scales), zero_points[0] if len(zero_points) else 0)
    if len(zero_points) != len(scales):
        raise damaged(f"{label} has {len(scales)} scales and {len(zero_points)} zero points")
    # Old converters gave a bias the axis of its filter.
    axis = table["quantized_dimension"] if len(scales) > 1 and len(shape) > 1 else 0
    if len(scales) > 1 and not (0 <= axis < len(shape) and shape[axis] == len(scales)):
        raise damaged(f"{label} has the shape {list(shape)}, and {len(scales)} scales along axis {axis}")
    return Quantization(tuple(scales.tolist()), tuple(zero_points.tolist()), axis)


def read_data(tensor: Tensor, table: Document, raw: Array) -> Array:
    """Returns the dense value that a buffer's bytes stand for. Strings and other non-numbers stay raw bytes."""
    if not tensor.dtype.is_numeric:
        return raw
    if table.get("compression_type", "NONE") != "NONE":
        raise ModelError(f"The weights in {label_of(tensor)} are compressed. Export the model without compression.")
    if not table.get("sparsity", {}).get("dim_metadata"):
        return _values(tensor, raw, tensor.size).reshape(tensor.shape)
    positions = stored_positions(table["sparsity"], tensor.shape, label_of(tensor))
    dense = np.zeros(tensor.size, tensor.dtype.numpy)
    dense[positions] = _values(tensor, raw, len(positions))
    return dense.reshape(tensor.shape)


def _values(tensor: Tensor, raw: Array, count: int) -> Array:
    needed = (count + 1) // 2 if tensor.dtype is DType.INT4 else count * tensor.dtype.itemsize
    if len(raw) != needed:
        raise damaged(f"{label_of(tensor)} is {tensor!r} and needs {needed:,} bytes, but has {len(raw):,}")
    if tensor.dtype is DType.INT4:
        # The low half of a byte comes first, and shifting down from the top of an int8 extends the sign.
        return (np.stack([raw << 4, raw], axis=1).view(np.int8) >> 4).ravel()[:count]
    return np.asarray(raw != 0) if tensor.dtype is DType.BOOL else raw.view(tensor.dtype.numpy)
