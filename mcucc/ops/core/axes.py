"""Reads the constant operands that give axes, sizes and margins."""

from __future__ import annotations

from mcucc.ir import Shape, Tensor
from mcucc.ops.core.operands import require_integers
from mcucc.ops.core.operator import MANY
from mcucc.util.errors import require


def integers(tensor: Tensor, role: str, count: int | None = None) -> Shape:
    """Returns the values of a constant. `role` names it in a message, and `count` is how many it must have."""
    require_integers(tensor, role)
    require(count in (None, tensor.size), f"it has {tensor.size} values for its {role}, and needs {count}")
    require(tensor.size <= MANY, f"it has {tensor.size} values for its {role}, and the limit is {MANY}")
    return tuple(tensor.value.ravel().tolist())


def integer(tensor: Tensor, role: str) -> int:
    return integers(tensor, role, 1)[0]


def sizes(tensor: Tensor, role: str, count: int | None = None) -> Shape:
    values = integers(tensor, role, count)
    require(min(values, default=0) >= 0, f"its {role} must not be negative, as {min(values, default=0)} is")
    return values


def pairs(tensor: Tensor, role: str, count: int) -> list[tuple[int, int]]:
    """Returns the amounts before and after each of `count` axes."""
    values = sizes(tensor, role, 2 * count)
    return list(zip(values[::2], values[1::2], strict=True))


def axis_of(axis: int, rank: int) -> int:
    """Checks an axis and returns it counted from 0. A negative axis counts from the end."""
    require(-rank <= axis < rank, f"there is no axis {axis} in a tensor of {rank} axes")
    return axis % rank


def with_size(shape: Shape, axis: int, *size: int) -> Shape:
    """Returns the shape with one axis replaced by the given sizes. With none, the axis is removed."""
    return (*shape[:axis], *size, *shape[axis + 1 :])
