"""BATCH_MATMUL."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mcucc import kernels
from mcucc.ir import Node, Shape, Tensor
from mcucc.ir.options import MatMulOptions
from mcucc.ir.step import Field, Kernel, Read, Step, Write
from mcucc.kernels.common.mixed.matmul import as_matrix_product
from mcucc.kernels.common.weights import operand
from mcucc.ops.core.operands import check_symmetric
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import OutputScale, Weights
from mcucc.ops.core.walks import broadcast_strides, loops, walk
from mcucc.ops.elementwise.common import broadcast_shape
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.filtering import time_of
from mcucc.ops.nn.fully_connected import multiply
from mcucc.ops.nn.weight_checks import TYPES, WEIGHTS_NOTE, check_arithmetic
from mcucc.targets.target import Goal, Target
from mcucc.util.errors import require

LANES = 4


def matrix(tensor: Tensor, adjoint: bool) -> tuple[Shape, Shape]:
    """Returns the rows and columns of an operand after any transposition, and the strides of both."""
    sizes, steps = tensor.shape[-2:], (tensor.shape[-1], 1)
    return (sizes[::-1], steps[::-1]) if adjoint else (sizes, steps)


def column_axis(node: Node) -> int:
    return node.inputs[1].rank - (2 if node.options_as(MatMulOptions).transposes_right else 1)


def check(node: Node) -> Iterator[str]:
    left, right = node.inputs
    require(min(left.rank, right.rank) >= 2, f"{left} and {right} must both have at least two dimensions")
    yield from check_symmetric(left)
    yield from check_arithmetic(node, left, right, None, column_axis(node))


def shape(node: Node) -> Shape:
    left, right = node.inputs
    (rows, depth), _ = matrix(left, node.options_as(MatMulOptions).transposes_left)
    (right_depth, columns), _ = matrix(right, node.options_as(MatMulOptions).transposes_right)
    require(depth == right_depth, f"{left} cannot be multiplied by {right}")
    return *broadcast_shape(left.shape[:-2], right.shape[:-2]), rows, columns


def lower(node: Node, target: Target) -> Iterator[Step]:
    (left, right), output = node.inputs, node.output
    arithmetic = arithmetic_of(node, left, right, None, column_axis(node), float_product=True)
    (rows, depth), left_steps = matrix(left, node.options_as(MatMulOptions).transposes_left)
    (_, columns), right_steps = matrix(right, node.options_as(MatMulOptions).transposes_right)
    if right.is_constant and right.size == depth * columns and not node.options_as(MatMulOptions).transposes_left:
        yield multiply(arithmetic.with_weights(np.ascontiguousarray(arithmetic.filters)), target)
        return

    batches = loops(output.shape[:-2], *(broadcast_strides(each.shape, output.rank)[:-2] for each in node.inputs))
    matrices: dict[str, Field] = {
        "matrices": math.prod(output.shape[:-2]),
        "right_steps": right_steps,
        "left_matrices": walk(batches, 0),
        "right_matrices": walk(batches, 1),
    }
    params: dict[str, Field] = {
        **matrices,
        "rows": rows,
        "depth": depth,
        "columns": columns,
        "left_steps": left_steps,
        "arithmetic": arithmetic.params,
    }
    lanes = LANES if columns >= LANES and target.goal is not Goal.FLASH else 1
    step = Step(
        Kernel("portable/nn/matmul", f"{arithmetic.variant}_x{lanes}", arithmetic.blocked(lanes), stack=312),
        params,
        (Read(left), operand(arithmetic.weights), Write(output)),
        cycles=output.size * (40 + depth * (5 + 8 // lanes)),
        macs=output.size * depth,
    )
    product = as_matrix_product(arithmetic, rows, depth, columns, matrices) if left_steps == (depth, 1) else None
    tuned = kernels.tuned(product, target) if product else None
    yield tuned if tuned and time_of([tuned], target) < time_of([step], target) else step


register(
    Operator(
        name="BATCH_MATMUL",
        types=TYPES,
        inputs=2,
        rescales=True,
        weights=Weights(1, None, column_axis, is_per_channel=False),
        narrow_weights=(1,),
        output_scale=OutputScale.FREE,
        note=WEIGHTS_NOTE,
        check=check,
        shape=shape,
        lower=lower,
    )
)
