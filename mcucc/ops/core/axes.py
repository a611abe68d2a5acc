"""Operands that say where and how much: axes, sizes and margins."""

from __future__ import annotations

from mcucc.ir import Shape, Tensor
from mcucc.ops.core.operands import require_integers
from mcucc.ops.core.operator import MANY
from mcucc.util.errors import require


def integers(tensor: Tensor, role: str, count: int | None = None) -> Shape:
    """The values of a constant."""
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
    """Amounts before and after each of `count` axes."""
    values = sizes(tensor, role, 2 * count)
    return list(zip(values[::2], values[1::2], strict=True))


def axis_of(axis: int, rank: int) -> int:
    """A negative axis counts from the end."""
    require(-rank <= axis < rank, f"there is no axis {axis} in a tensor of {rank} axes")
    return axis % rank


def with_size(shape: Shape, axis: int, *size: int) -> Shape:
    """A shape with other sizes, or none, in place of an axis."""
    return (*shape[:axis], *size, *shape[axis + 1 :])
