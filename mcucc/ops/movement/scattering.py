"""SCATTER_ND, SPARSE_TO_DENSE and the segment operators: slices combined into a tensor that starts as one value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.axes import sizes
from mcucc.ops.core.indices import INDEX_NOTE, bounds_field, check_indices, in_smallest_type, index_type
from mcucc.ops.core.operands import require_integers, require_type
from mcucc.ops.core.operator import QUANTIZED, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.movement.strided import spread
from mcucc.targets.target import Target
from mcucc.util.errors import require

# In C and in NumPy. {U} is unsigned for integers, so that an overflow wraps.
COMBINATIONS: dict[str, tuple[str, np.ufunc | None]] = {
    "sum": ("({U})a + ({U})b", np.add),
    "prod": ("({U})a * ({U})b", np.multiply),
    "max": ("b > a ? b : a", np.maximum),
    "min": ("b < a ? b : a", np.minimum),
    "any": ("a || b", np.logical_or),
    "last": ("b", None),
}


@dataclass(frozen=True)
class Scatter:
    combination: str
    shape: Shape
    indices: Tensor
    rank: int
    """How many of the output's axes an index goes along."""
    updates: Tensor
    filler: Tensor
    skips_negative: bool = False


def _scalar(value: float, like: Tensor) -> Tensor:
    return Tensor.constant("filler", np.array(value, like.dtype.numpy))


def _scatter_nd(node: Node) -> Scatter:
    (indices, updates, _), shape = node.inputs, sizes(node.inputs[2], "shape")
    rank = indices.shape[-1] if indices.rank else 0
    fits = 0 < rank <= len(shape) and updates.shape == indices.shape[:-1] + shape[rank:]
    require(fits, f"the indices {indices} and the updates {updates} do not fit the shape {list(shape[:8])}")
    require(not updates.zero_point, f"it adds up stored values, and so cannot take the zero point {updates.zero_point}")
    return Scatter("any" if updates.dtype is DType.BOOL else "sum", shape, indices, rank, updates, _scalar(0, updates))


def _sparse_to_dense(node: Node) -> Scatter:
    (indices, _, values, default), shape = node.inputs, sizes(node.inputs[1], "shape")
    require_type(default, "default value", values)
    rank = indices.shape[1] if indices.rank == 2 else 1
    fits = (
        indices.rank <= 2 and 0 < rank == len(shape) and values.size in (1, indices.size // rank) and default.size == 1
    )
    require(fits, f"the indices {indices} and the values {values} and {default} do not fit the shape {list(shape[:8])}")
    return Scatter("last", shape, indices, rank, values, default)


def _segments(node: Node) -> Scatter:
    (data, ids), combination = node.inputs[:2], node.op.rpartition("_")[2].lower()
    require(data.shape[: ids.rank] == ids.shape, f"the segment numbers {ids} do not fit {data}")
    is_sorted = node.op == "SEGMENT_SUM"
    require_integers(ids, "segment numbers")
    count = int(ids.value.astype(np.int64).max(initial=-1)) + 1 if is_sorted else sizes(node.inputs[2], "count", 1)[0]
    most = float(np.finfo(np.float32).max)
    least, greatest = (-most, most) if data.dtype is DType.FLOAT32 else data.dtype.limits
    filler = _scalar({"sum": 0, "prod": 1, "max": least, "min": greatest}[combination], data)
    return Scatter(combination, (count, *data.shape[ids.rank :]), ids, 1, data, filler, skips_negative=not is_sorted)


def _checked_shape(scatter: Scatter) -> Shape:
    indices = scatter.indices
    if scatter.skips_negative and indices.is_constant:
        indices = replace(indices, data=indices.value[indices.value >= 0])
    check_indices(indices, scatter.shape[: scatter.rank])
    return scatter.shape


def _fold(scatter: Scatter) -> Array:
    output = np.full(scatter.shape, scatter.filler.value.ravel()[0])
    indices, updates = scatter.indices.value.reshape(-1, scatter.rank), scatter.updates.value
    shape = (len(indices), *scatter.shape[scatter.rank :])
    updates = updates.reshape(shape) if updates.size != 1 else np.full(shape, updates.ravel()[0])
    taken = indices[:, 0] >= 0
    if combine := COMBINATIONS[scatter.combination][1]:
        combine.at(output, tuple(indices[taken].T), updates[taken])
    else:
        output[tuple(indices.T)] = updates
    return output


def _lower(scatter: Scatter, output: Tensor) -> Iterator[Step]:
    indices, dtype = in_smallest_type(scatter.indices), output.dtype
    if not indices.size:
        yield from spread(scatter.filler, output)
        return
    code = COMBINATIONS[scatter.combination][0].format(U="float" if dtype is DType.FLOAT32 else "uint64_t")
    picks, length = indices.size // scatter.rank, math.prod(output.shape[scatter.rank :])
    yield Step(
        Kernel(
            "portable/movement/scatter",
            f"{scatter.combination}_{suffix(dtype)}_by_{suffix(indices.dtype)}",
            {"T": c_type(dtype), "Index": index_type(indices), "code": code},
            stack=112,
        ),
        {
            "size": output.size,
            "picks": picks,
            "slice": length,
            "update_step": int(scatter.updates.size > 1),
            "skips_negative": int(scatter.skips_negative),
            "bounds": bounds_field(output.shape[: scatter.rank]),
        },
        (Read(indices), Read(scatter.updates), Read(scatter.filler), Write(output)),
        cycles=CALL_CYCLES + 6 * output.size + picks * (40 + 12 * length),
        error=None if indices.is_constant else "INDEX",
    )


def _scattering(
    name: str, make: Callable[[Node], Scatter], types: tuple[DType, ...], key: int, inputs: int, constant: int
) -> Operator:
    def lower(node: Node, target: Target) -> Iterator[Step]:
        return _lower(make(node), node.output)

    return Operator(
        name=name,
        types=types,
        key=key,
        inputs=inputs,
        constants=(constant,),
        output_scale=OutputScale.SAME if DType.INT8 in types else OutputScale.NO_INTEGER_FORM,
        unportable_types=(DType.INT16,),
        note="Its segment numbers must be constant" if name == "SEGMENT_SUM" else INDEX_NOTE,
        shape=lambda node: _checked_shape(make(node)),
        fold=lambda node: _fold(make(node)),
        lower=lower,
    )


_PLAIN = (DType.FLOAT32, DType.INT32, DType.INT64)
register(
    _scattering("SCATTER_ND", _scatter_nd, (*QUANTIZED, *_PLAIN, DType.BOOL), key=1, inputs=3, constant=2),
    _scattering("SPARSE_TO_DENSE", _sparse_to_dense, (*QUANTIZED, *_PLAIN, DType.BOOL), key=2, inputs=4, constant=1),
    _scattering("SEGMENT_SUM", _segments, _PLAIN, key=0, inputs=2, constant=1),
    *(
        _scattering(f"UNSORTED_SEGMENT_{name}", _segments, _PLAIN, key=0, inputs=3, constant=2)
        for name in ("SUM", "PROD", "MAX", "MIN")
    ),
)
