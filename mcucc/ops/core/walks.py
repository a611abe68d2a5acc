"""Nested loops over tensors, and their encoding for the kernels.

A walk is a table of the sizes and strides of nested loops. runtime_c/portable/core/walk.h turns a running count into
an offset with it, so one kernel serves every rank.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, Shape


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_strides(shape: Shape, rank: int) -> Shape:
    own = (stride if size != 1 else 0 for size, stride in zip(shape, dense_strides(shape), strict=True))
    return (0,) * (rank - len(shape)) + tuple(own)


@dataclass(frozen=True)
class Loop:
    """A loop that goes through several tensors at once, with a stride for each."""

    size: int
    strides: tuple[int, ...]


def loops(shape: Sequence[int], *strides: Sequence[int]) -> list[Loop]:
    """Returns the loops over a shape, outermost first. Neighbours are merged where every tensor is contiguous."""
    merged: list[Loop] = []
    for size, *steps in zip(shape, *strides, strict=True):
        if merged and merged[-1].strides == tuple(size * step for step in steps):
            size *= merged.pop().size
        if size != 1:
            merged.append(Loop(size, tuple(steps)))
    return merged


def walk(axes: Sequence[Loop], tensor: int = 0) -> Array:
    """Returns the walk for one of the tensors: pairs of size and stride, innermost first. The last size is 0."""
    own = loops([axis.size for axis in axes], [axis.strides[tensor] for axis in axes]) or [Loop(1, (0,))]
    pairs = np.array([(axis.size, *axis.strides) for axis in reversed(own)], np.int32)
    pairs[-1, 0] = 0
    return pairs.ravel()
