"""Expands the sparse tensors that pruned models hold."""

from __future__ import annotations

import numpy as np

from mcucc.formats.damage import damaged
from mcucc.formats.tflite.schema import Document
from mcucc.ir import Array, Shape


def stored_positions(sparsity: Document, shape: Shape, label: str) -> Array:
    """The flat position in the dense tensor of each stored value.

    Some axes are split into blocks, which adds an axis for each. The axes then nest in `traversal_order`, and each
    either has all its indices (dense), or lists them for every index of the levels above it (compressed rows).
    """
    order = [int(axis) for axis in sparsity.get("traversal_order", ())]
    blocked = [int(axis) for axis in sparsity.get("block_map", ())]
    levels = sparsity.get("dim_metadata", [])
    error = damaged(f"{label} is sparse, and its indices do not fit its shape")
    rank = len(shape)
    if sorted(order) != list(range(rank + len(blocked))) or len(levels) != len(order):
        raise error
    if len(set(blocked) & set(range(rank))) != len(blocked):
        raise error

    extents = list(shape)
    strides = [int(np.prod(shape[axis + 1 :])) for axis in range(rank)]
    for block, axis in enumerate(blocked):
        size = levels[order.index(rank + block)]["dense_size"]
        if size <= 0 or extents[axis] % size:
            raise error
        extents.append(size)
        strides.append(strides[axis])
        extents[axis] //= size
        strides[axis] *= size

    positions = np.zeros(1, np.int32)
    for axis, level in zip(order, levels, strict=True):
        if level["format"] == "DENSE":
            positions = (positions[:, None] + strides[axis] * np.arange(extents[axis], dtype=np.int32)).ravel()
            continue
        segments = np.asarray(level.get("array_segments", {}).get("values", ()), np.int64)
        indices = np.asarray(level.get("array_indices", {}).get("values", ()), np.int32)
        counts = np.diff(segments)
        if len(segments) != len(positions) + 1 or segments[0] != 0 or segments[-1] != len(indices):
            raise error
        if np.any((counts < 0) | (counts > extents[axis])) or np.any((indices < 0) | (indices >= extents[axis])):
            raise error
        positions = np.repeat(positions, counts) + strides[axis] * indices
    return positions
