"""Reductions, running sums and searches along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from mcucc.formats.onnx.builder import Builder, axis_of, blank, empty, with_size
from mcucc.formats.onnx.table import Ints, Results, reads
from mcucc.ir import DType, Tensor
from mcucc.ir.options import CumulativeSumOptions

Reduce: TypeAlias = Callable[[str, Tensor], Tensor]
"""One of our reductions, over the axes of the node in hand."""


def _log_sum_exp(b: Builder, x: Tensor, reduce: Reduce) -> Tensor:
    greatest = b.clamp(reduce("REDUCE_MAX", x), -3e38, 3e38)
    total = reduce("SUM", b.apply("EXP", b.sub(x, greatest)))
    return b.add(b.apply("LOG", total), greatest)


REDUCTIONS: dict[str, Callable[[Builder, Tensor, Reduce], Tensor]] = {
    "ReduceSum": lambda b, x, reduce: reduce("SUM", x),
    "ReduceMean": lambda b, x, reduce: reduce("MEAN", x),
    "ReduceProd": lambda b, x, reduce: reduce("REDUCE_PROD", x),
    "ReduceMax": lambda b, x, reduce: reduce("REDUCE_ANY" if x.dtype is DType.BOOL else "REDUCE_MAX", x),
    "ReduceMin": lambda b, x, reduce: reduce("REDUCE_ALL" if x.dtype is DType.BOOL else "REDUCE_MIN", x),
    "ReduceL1": lambda b, x, reduce: reduce("SUM", b.apply("ABS", x)),
    "ReduceL2": lambda b, x, reduce: b.apply("SQRT", reduce("SUM", b.apply("SQUARE", x))),
    "ReduceSumSquare": lambda b, x, reduce: reduce("SUM", b.apply("SQUARE", x)),
    "ReduceLogSum": lambda b, x, reduce: b.apply("LOG", reduce("SUM", x)),
    "ReduceLogSumExp": _log_sum_exp,
}


def _reduction(formula: Callable[[Builder, Tensor, Reduce], Tensor]) -> Callable[..., Tensor]:
    def read(b: Builder, x: Tensor, axes: Ints = (), *, keepdims: int = 1, noop_with_empty_axes: int = 0) -> Tensor:
        taken = sorted({axis_of(axis, x.rank) for axis in axes or range(0 if noop_with_empty_axes else x.rank)})
        result = formula(b, x, lambda op, values: b.reduce(op, values, taken) if taken else values)
        return (
            result if keepdims else b.reshape(result, [size for axis, size in enumerate(x.shape) if axis not in taken])
        )

    return read


def _search(op: str) -> Callable[..., Tensor]:
    def read(b: Builder, x: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
        axis = axis_of(axis, x.rank)
        found = b.op(op, b.reverse(x, [axis]) if select_last_index else x, axis, dtype=DType.INT64)
        found = b.sub(x.shape[axis] - 1, found) if select_last_index else found
        return b.reshape(found, with_size(x.shape, axis, 1)) if keepdims else found

    return read


for _name, _formula in REDUCTIONS.items():
    reads(_name)(_reduction(_formula))
reads("ArgMax")(_search("ARG_MAX"))
reads("ArgMin")(_search("ARG_MIN"))


@reads("CumSum")
def running_sum(b: Builder, x: Tensor, axis: int, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    return b.op(
        "CUMSUM", x, axis, options=CumulativeSumOptions(is_exclusive=bool(exclusive), is_reversed=bool(reverse))
    )


@reads("TopK")
def top_k(b: Builder, x: Tensor, k: int, *, axis: int = -1, largest: int = 1, sorted: Literal[0, 1] = 1) -> Results:
    def turned(values: Tensor) -> Tensor:
        """Reverses the order of the values, and is its own inverse."""
        if largest:
            return values
        return b.apply("NEG", values) if x.dtype is DType.FLOAT32 else b.apply("BITWISE_XOR", values, -1)

    rows = turned(b.move_axis(x, axis, -1))
    values, indices = b.several("TOPK_V2", [rows, k], [blank(rows), empty(DType.INT32)])
    return b.move_axis(turned(values), -1, axis), b.cast(b.move_axis(indices, -1, axis), DType.INT64)
