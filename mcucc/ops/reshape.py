"""Operators that give the same bytes another shape."""

from __future__ import annotations

import math

from mcucc.graph import Node, Shape
from mcucc.ops.copy import copy
from mcucc.ops.operator import ANY_TYPE, Operator, register, require


def reshaped(node: Node) -> Shape:
    source, operand = node.inputs[0], node.optional(1)
    if operand is not None and operand.rank == 1 and operand.is_constant:
        wanted = [int(size) for size in operand.value]
    else:
        wanted = list(node.options.get("new_shape") or node.output.shape)
    known = math.prod(size for size in wanted if size != -1)
    shape = tuple(source.size // known if size == -1 and known else size for size in wanted)
    fits = wanted.count(-1) <= 1 and min(shape, default=0) >= 0 and math.prod(shape) == source.size
    require(fits, f"{source} cannot take the shape {wanted}")
    return shape


register(
    Operator(
        name="RESHAPE",
        types=ANY_TYPE,
        optional_inputs=1,
        shape=reshaped,
        fold=lambda node: node.inputs[0].value.reshape(node.output.shape),
        lower=lambda node, target: [copy(node.inputs[0], node.output)],
    )
)
