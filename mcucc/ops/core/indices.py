"""Indices as operands, which runtime_c/portable/core/index.h checks if they are known only at run time."""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType, Shape, Tensor
from mcucc.ir.step import Field
from mcucc.kernels.common.c_types import c_type
from mcucc.ops.core.operands import require_integers
from mcucc.util.errors import require

INDEX_NOTE = "An index that is out of range is a run-time error"


def check_indices(indices: Tensor, bounds: Shape) -> None:
    """Refuses constant indices that are out of range. An index has one coordinate for each of the `bounds`."""
    require_integers(indices, "indices")
    if indices.is_constant and indices.size:
        rows = indices.value.reshape(-1, len(bounds))
        wrong = rows[((rows < 0) | (rows >= np.array(bounds))).any(axis=1)]
        require(not len(wrong), f"its index {wrong[:1].ravel().tolist()} is outside the sizes {list(bounds)}")


def in_smallest_type(indices: Tensor) -> Tensor:
    """Returns constant indices in the smallest type that holds them, to save flash."""
    if not indices.is_constant or indices.value.min(initial=0) < 0:
        return indices
    return Tensor.constant(indices.name, indices.value.astype(np.min_scalar_type(indices.value.max(initial=0))))


def index_type(indices: Tensor) -> str:
    """The kernels take signed 64-bit indices, and an unsigned one that reads as negative is out of range anyway."""
    return c_type(DType.INT64 if indices.dtype is DType.UINT64 else indices.dtype)


def bounds_field(bounds: Shape) -> Field:
    return {"rank": len(bounds), "sizes": np.array(bounds, np.int32)}
