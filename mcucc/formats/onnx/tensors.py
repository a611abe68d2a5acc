"""ONNX's element types and stored tensors."""

from __future__ import annotations

import math

import numpy as np
from onnx import TensorProto, numpy_helper

from mcucc.ir import DType, Quantization, Shape, Tensor
from mcucc.util import limits
from mcucc.util.errors import Unsupported, require

_NAMES = {code: name.lower() for name, code in TensorProto.DataType.items()} | {TensorProto.FLOAT: "float32"}
_DTYPES = {str(dtype): dtype for dtype in DType} | {"double": DType.FLOAT64, "uint4": DType.INT4}
OTHER_FLOATS = (DType.FLOAT16, DType.FLOAT64)
"""Inside a model, these are computed as float32."""


def type_name(code: int) -> str:
    return _NAMES.get(code, f"number {code}")


def dtype_of(code: int) -> DType:
    name = type_name(code)
    require(name in _DTYPES, f"the type {name} is not supported; export the model in float32, or quantise it to int8")
    return _DTYPES[name]


def require_room(shape: Shape) -> None:
    """For an array that the reader is about to make itself."""
    fits = min(shape, default=0) >= 0 and math.prod(max(size, 1) for size in shape) <= limits.MAX_TENSOR_BYTES // 4
    require(fits, f"a tensor of shape {list(shape[:16])} is over the limit of {limits.MAX_TENSOR_BYTES:,} bytes")
    require(len(shape) <= limits.MAX_RANK, f"a tensor has {len(shape)} axes, and the limit is {limits.MAX_RANK}")


def read_tensor(proto: TensorProto) -> Tensor:
    dtype, shape = dtype_of(proto.data_type), tuple(proto.dims)
    require_room(shape)
    require(proto.data_location != TensorProto.EXTERNAL, "its data is in another file, which was not read")
    try:
        data = numpy_helper.to_array(proto)
    except (ValueError, TypeError, IndexError, AssertionError):
        raise Unsupported(f"the file is damaged: a tensor's data does not fit its shape {list(shape)}") from None
    if proto.data_type == TensorProto.UINT4:  # It is held as int4, with a zero point that makes up for that.
        return Tensor(proto.name, dtype, shape, Quantization.per_tensor(1, -8), np.array(data.astype(np.int8) - 8))
    return Tensor(proto.name, dtype, shape, data=np.array(data, dtype.numpy) if dtype.is_numeric else data)
