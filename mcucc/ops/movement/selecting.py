"""SELECT, and the operators that are a SELECT with a mask of their own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.options import AxisOptions
from mcucc.ir.step import Step
from mcucc.ops.core.axes import axis_of, sizes, with_size
from mcucc.ops.core.operands import require_integers, require_type
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.broadcast import Broadcast
from mcucc.ops.elementwise.common import broadcast_shape, formula_step
from mcucc.ops.elementwise.formula import Formula
from mcucc.ops.movement.padding import zero_of
from mcucc.ops.movement.strided import word_kernel
from mcucc.targets.target import Target
from mcucc.util.errors import require

# The condition and the two choices, each with the shape in which it is broadcast.
Operands: TypeAlias = list[tuple[Tensor, Shape]]


def _select_step(operands: Operands, output: Tensor) -> Step:
    tensors, shapes = zip(*operands, strict=True)
    kernel = word_kernel("portable/movement/select", output.dtype.itemsize, stack=104)
    return Broadcast.of(tensors, output, shapes).step(kernel, {}, 14)


def _selecting(name: str, operands: Callable[[Node], Operands], **fields: Any) -> Operator:
    return Operator(
        name=name,
        types=ANY_TYPE,
        output_scale=OutputScale.SAME,
        shape=lambda node: broadcast_shape(*(shape for _, shape in operands(node))),
        fold=lambda node: np.where(*(tensor.value.reshape(shape) for tensor, shape in operands(node))),
        lower=lambda node, target: [_select_step(operands(node), node.output)],
        **fields,
    )


def _choices(node: Node) -> Operands:
    condition, chosen, otherwise = node.inputs
    require(condition.dtype is DType.BOOL, f"its condition is {condition.dtype}, and must be bool")
    require_type(otherwise, "input 2", chosen)
    # In the first SELECT, a vector picks whole rows.
    picks_rows = node.op == "SELECT" and condition.rank == 1 and chosen.shape[:1] == condition.shape
    shape = condition.shape + (1,) * (chosen.rank - 1) if picks_rows else condition.shape
    return [(condition, shape), (chosen, chosen.shape), (otherwise, otherwise.shape)]


def _eye(rows: int, columns: int) -> tuple[Tensor, Shape]:
    require(rows * columns <= 1 << 24, f"a matrix of {rows} by {columns} is too large")
    return Tensor.constant("diagonal", np.eye(rows, columns, dtype=bool)), (rows, columns)


def _diagonal(node: Node) -> Operands:
    source = node.inputs[0]
    require(source.rank, f"{source} has no axis to make a diagonal of")
    return [_eye(source.shape[-1], source.shape[-1]), (source, (*source.shape, 1)), (zero_of(node.output), ())]


def _set_diagonal(node: Node) -> Operands:
    matrices, diagonal = node.inputs
    require_type(diagonal, "diagonal", matrices)
    fits = matrices.rank >= 2 and diagonal.shape == (*matrices.shape[:-2], min(matrices.shape[-2:]))
    require(fits, f"{diagonal} is no diagonal of {matrices}")
    *batches, rows, columns = matrices.shape
    along = (*batches, rows, 1) if rows <= columns else (*batches, 1, columns)
    return [_eye(rows, columns), (diagonal, along), (matrices, matrices.shape)]


def _hot_axis(node: Node) -> int:
    return axis_of(node.options_as(AxisOptions).axis, node.inputs[0].rank + 1)


def _one_hot_shape(node: Node) -> Shape:
    indices, depth, on, off = node.inputs
    require_integers(indices, "indices")
    require_type(off, "off value", on)
    require(on.size == off.size == 1, f"its on and off values are {on} and {off}, and must be single values")
    axis = _hot_axis(node)
    return (*indices.shape[:axis], *sizes(depth, "depth", 1), *indices.shape[axis:])


def _hot_operands(node: Node) -> Operands:
    """The indices, and what they are compared with."""
    shape, axis = node.output.shape, _hot_axis(node)
    positions = Tensor.constant("positions", np.arange(shape[axis], dtype=np.int32))
    return [(node.inputs[0], with_size(shape, axis, 1)), (positions, with_size((1,) * len(shape), axis, shape[axis]))]


_IS_AT = Formula("is_at", "(int64_t)a == b", np.equal)


def _fold_one_hot(node: Node) -> Array:
    mask = _IS_AT.value(*(tensor.value.reshape(shape) for tensor, shape in _hot_operands(node)))
    on, off = (tensor.value.reshape(()) for tensor in node.inputs[2:])
    return np.where(mask, on, off)


def _lower_one_hot(node: Node, target: Target) -> Iterator[Step]:
    mask = Tensor("mask", DType.BOOL, node.output.shape)
    tensors, shapes = zip(*_hot_operands(node), strict=True)
    yield formula_step(_IS_AT, tensors, mask, target, shapes)
    yield _select_step([(mask, mask.shape), *((tensor, ()) for tensor in node.inputs[2:])], node.output)


register(
    _selecting("SELECT", _choices, key=1, inputs=3),
    _selecting("SELECT_V2", _choices, key=1, inputs=3),
    _selecting("MATRIX_DIAG", _diagonal),
    _selecting("MATRIX_SET_DIAG", _set_diagonal, inputs=2),
    Operator(
        name="ONE_HOT",
        types=ANY_TYPE,
        output_scale=OutputScale.SAME,
        key=2,
        inputs=4,
        constants=(1,),
        shape=_one_hot_shape,
        fold=_fold_one_hot,
        lower=_lower_one_hot,
    ),
)
