"""Operators that read a shape, or make a tensor from one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.axes import sizes
from mcucc.ops.core.operands import require_integers
from mcucc.ops.core.operator import (
    ANY_TYPE,
    Operator,
    register,
    same_shape,
)
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.common import broadcast_shape, same_types
from mcucc.ops.movement.strided import spread
from mcucc.util.errors import require
from mcucc.util.integers import ceil_div


def _constant_operator(name: str, value: Callable[[Node], Array], **fields: Any) -> Operator:
    """Returns an operator whose output is always known at compile time."""
    derived: dict[str, Any] = {
        "shape": lambda node: value(node).shape,
        "lower": lambda node, target: [
            copy(Tensor.constant(name, value(node).astype(node.output.dtype.numpy)), node.output)
        ],
    }
    return Operator(name=name, fold=value, **(derived | fields))


def _check_counts(node: Node) -> Iterable[str]:
    require_integers(node.output, "outputs")
    return ()


def _range_shape(node: Node) -> Shape:
    require(all(tensor.size == 1 for tensor in node.inputs), "its start, limit and step must be single values")
    start, limit, step = (tensor.value.item() for tensor in node.inputs)
    leads_there = all(map(math.isfinite, (start, limit, step))) and step and (limit - start) * step >= 0
    require(leads_there, f"steps of {step} do not lead from {start} to {limit}")
    if node.output.dtype is not DType.FLOAT32:
        return (ceil_div(limit - start, step),)
    with np.errstate(over="ignore"):
        return (math.ceil(min(float(np.float32(limit - start) / np.float32(step)), 2.0**62)),)


def _range(node: Node) -> Array:
    """Floats are added up one step at a time, as LiteRT does."""
    steps = np.full(node.output.shape, node.inputs[2].value.item(), node.output.dtype.numpy)
    steps[:1] = node.inputs[0].value.item()
    return np.cumsum(steps)


def _fill_shape(node: Node) -> Shape:
    require(node.inputs[1].size == 1, f"its value {node.inputs[1]} must be a single value")
    return sizes(node.inputs[0], "shape")


_FROM_SHAPE: dict[str, Any] = {"types": ANY_TYPE, "folds_from_shapes": True}
register(
    _constant_operator(
        "SHAPE", lambda node: np.array(node.inputs[0].shape), keeps_type=False, check=_check_counts, **_FROM_SHAPE
    ),
    _constant_operator(
        "RANK", lambda node: np.array(node.inputs[0].rank), keeps_type=False, check=_check_counts, **_FROM_SHAPE
    ),
    _constant_operator(
        "ZEROS_LIKE",
        lambda node: np.full(node.output.shape, node.output.zero_point),
        shape=same_shape,
        difference="On int8, TFLM writes 0. mcucc writes the zero point",
        **_FROM_SHAPE,
    ),
    _constant_operator(
        "BROADCAST_ARGS",
        lambda node: np.array(broadcast_shape(*(sizes(tensor, "shapes") for tensor in node.inputs))),
        types=(DType.INT32, DType.INT64),
        inputs=2,
        constants=(0, 1),
    ),
    _constant_operator(
        "RANGE",
        _range,
        types=(DType.FLOAT32, DType.INT32, DType.INT64),
        inputs=3,
        constants=(0, 1, 2),
        check=same_types,
        shape=_range_shape,
    ),
    _constant_operator(
        "DENSIFY",
        lambda node: node.inputs[0].value,
        types=(*ANY_TYPE, DType.INT4),
        constants=(0,),
        shape=same_shape,
        note="Sparse weights are stored dense",
    ),
    Operator(
        name="FILL",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        key=1,
        inputs=2,
        constants=(0,),
        output_scale=OutputScale.SAME,
        shape=_fill_shape,
        fold=lambda node: np.full(node.output.shape, node.inputs[1].value.ravel()[0]),
        lower=lambda node, target: spread(node.inputs[1], node.output),
    ),
)
