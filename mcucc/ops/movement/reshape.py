"""Operators that give the same bytes another shape."""

from __future__ import annotations

import math
from functools import partial

from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import ReshapeOptions, SqueezeOptions
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.axes import axis_of, integer, integers
from mcucc.ops.core.operator import ANY_TYPE, Operator, has_constant_parameters, register
from mcucc.ops.core.ranges import (
    same_range,
)
from mcucc.ops.core.traits import OutputScale
from mcucc.util.errors import require


def reshaped(node: Node) -> Shape:
    source, operand = node.inputs[0], node.optional(1)
    if operand is not None and operand.rank == 1 and operand.is_constant:
        wanted = list(integers(operand, "shape"))
    else:
        wanted = list(node.options_as(ReshapeOptions).shape or node.output.shape)
    known = math.prod(size for size in wanted if size != -1)
    shape = tuple(source.size // known if size == -1 and known else size for size in wanted)
    fits = wanted.count(-1) <= 1 and min(shape, default=0) >= 0 and math.prod(shape) == source.size
    require(fits, f"{source} cannot take the shape {wanted}")
    return shape


def _keeps_pixels_whole(node: Node) -> bool:
    """Whether the output's last axis holds one or more whole runs of the input's channels."""
    return has_constant_parameters(node) and node.output.shape[-1] % node.inputs[0].shape[-1] == 0


def _squeezed(node: Node) -> Shape:
    source = node.inputs[0]
    axes = {axis_of(axis, source.rank) for axis in node.options_as(SqueezeOptions).axes}
    require(all(source.shape[axis] == 1 for axis in axes), f"the axes {sorted(axes)} of {source} are not all of size 1")
    return tuple(size for axis, size in enumerate(source.shape) if size != 1 or (axes and axis not in axes))


def _expanded(node: Node) -> Shape:
    shape = node.inputs[0].shape
    axis = axis_of(integer(node.inputs[1], "axis"), len(shape) + 1)
    return (*shape[:axis], 1, *shape[axis:])


def _bitcast_shape(node: Node) -> Shape:
    """A wider type takes the place of the last axis, and a narrower one adds an axis."""
    source, dtype = node.inputs[0], node.output.dtype
    require(dtype in ANY_TYPE and dtype is not DType.BOOL, f"other types' bytes cannot be read as {dtype}")
    if source.dtype.itemsize >= dtype.itemsize:
        parts = source.dtype.itemsize // dtype.itemsize
        return (*source.shape, parts) if parts > 1 else source.shape
    parts = dtype.itemsize // source.dtype.itemsize
    require(source.shape[-1:] == (parts,), f"the last axis of {source} must have size {parts} to make a {dtype}")
    return source.shape[:-1]


_same_bytes = partial(
    Operator,
    types=ANY_TYPE,
    fold=lambda node: node.inputs[0].value.ravel().view(node.output.dtype.numpy),
    lower=lambda node, target: [copy(node.inputs[0], node.output)],
)
_same_values = partial(_same_bytes, output_scale=OutputScale.SAME, is_copy=lambda node: True)
register(
    _same_values(
        name="RESHAPE", optional_inputs=1, passes_channels=_keeps_pixels_whole, value_range=same_range, shape=reshaped
    ),
    _same_values(name="SQUEEZE", shape=_squeezed),
    _same_values(name="EXPAND_DIMS", inputs=2, constants=(1,), shape=_expanded),
    _same_bytes(name="BITCAST", keeps_type=False, shape=_bitcast_shape),
)
