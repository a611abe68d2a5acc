"""Sequences of tensors. They are lists at compile time, so their positions must be constants."""

from __future__ import annotations

from mcucc.formats.onnx.builder import Builder, axis_of, constant
from mcucc.formats.onnx.table import reads
from mcucc.ir import DType, Tensor
from mcucc.util import limits
from mcucc.util.errors import require


@reads("SequenceConstruct", "SequenceEmpty")
def construct(b: Builder, *items: Tensor, dtype: int = 0) -> list[Tensor]:
    return list(items)


@reads("SequenceAt")
def item_at(b: Builder, sequence: list[Tensor], position: int) -> Tensor:
    return sequence[position]


@reads("SequenceLength")
def length(b: Builder, sequence: list[Tensor]) -> Tensor:
    return constant(len(sequence), DType.INT64)


@reads("SequenceInsert")
def insert(b: Builder, sequence: list[Tensor], item: Tensor, position: int | None = None) -> list[Tensor]:
    position = len(sequence) if position is None else position
    return [*sequence[:position], item, *sequence[position:]]


@reads("SequenceErase")
def erase(b: Builder, sequence: list[Tensor], position: int = -1) -> list[Tensor]:
    rest = list(sequence)
    del rest[position]
    return rest


@reads("ConcatFromSequence")
def joined(b: Builder, sequence: list[Tensor], *, axis: int, new_axis: int = 0) -> Tensor:
    return b.stack(sequence, axis) if new_axis else b.concat(sequence, axis)


@reads("SplitToSequence")
def parts(b: Builder, x: Tensor, split: Tensor | None = None, *, axis: int = 0, keepdims: int = 1) -> list[Tensor]:
    axis = axis_of(axis, x.rank)
    require(not split or split.is_constant, "its sizes are computed at run time; export the model with static shapes")
    if split and split.rank:
        return b.split(x, axis, split.value.tolist())
    size, part = x.shape[axis], int(split.value.item()) if split else 1
    require(size <= part * limits.MAX_OPERATORS, f"it cuts an axis of {size} into too many parts")
    if not split and not keepdims:
        return [b.item(x, axis, index) for index in range(size)]
    return b.split(x, axis, [min(part, size - start) for start in range(0, size, part)])
