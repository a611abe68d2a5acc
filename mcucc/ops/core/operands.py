"""Checks of an operator's operands, and of the untyped options of a custom one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mcucc.ir import ABSENT, DType, Node, Tensor
from mcucc.ir.options import CustomOptions
from mcucc.util.errors import Unsupported, require

INT32_MAX = 2**31 - 1
FLOAT32_MAX = 3.4e38


def require_types(node: Node, inputs: Sequence[DType | None], outputs: Sequence[DType]) -> None:
    """Refuses a node whose inputs and outputs do not have these types. None stands for any type."""
    for role, tensors, types in (("input", node.inputs, inputs), ("output", node.outputs, outputs)):
        for index, (tensor, dtype) in enumerate(zip(tensors, types, strict=False)):
            fits = tensor is ABSENT or dtype in (None, tensor.dtype)
            require(fits, f"{role} {index} is {tensor.dtype}, and must be {dtype}")


def require_integers(tensor: Tensor, role: str) -> None:
    require(tensor.dtype.numpy.kind in "iu", f"its {role} must be integers, and not {tensor.dtype}")


def require_type(tensor: Tensor, role: str, like: Tensor) -> None:
    require(tensor.dtype is like.dtype, f"its {role} must be {like.dtype}, and not {tensor.dtype}")


def has_int16_zero_point(tensor: Tensor) -> bool:
    return tensor.dtype is DType.INT16 and tensor.zero_point != 0


def check_symmetric(*tensors: Tensor) -> Iterator[str]:
    if any(map(has_int16_zero_point, tensors)):
        yield "its int16 tensors must have a zero point of 0; quantise them symmetrically, or use int8"


def require_vector(tensor: Tensor, what: str, size: int | None = None) -> None:
    fits = tensor.rank == 1 and (tensor.size > 0 if size is None else tensor.size == size)
    require(fits, f"{what} is {tensor}, and must be a vector of {'one or more' if size is None else size} values")


def whole_option(node: Node, key: str, low: int = 0, high: int = INT32_MAX, default: int | None = None) -> int:
    value = _number(node, key, default)
    require(low <= value <= high and value % 1 == 0, f"{key} is {value}, and must be a whole number, {low} to {high}")
    return int(value)


def real_option(node: Node, key: str, low: float = -FLOAT32_MAX, high: float = FLOAT32_MAX) -> float:
    value = _number(node, key, None)
    require(low <= value <= high, f"{key} is {value}, and must be from {low:g} to {high:g}")
    return float(value)


def _number(node: Node, key: str, default: int | None) -> float:
    value = node.options_as(CustomOptions).fields.get(key, default)
    if not isinstance(value, int | float):
        raise Unsupported(f"it needs a number as its option {key}; export the model again")
    return value
