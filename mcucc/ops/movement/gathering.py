"""GATHER, GATHER_ND and EMBEDDING_LOOKUP."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.options import GatherOptions
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import suffix
from mcucc.kernels.common.copy import run_cycles
from mcucc.kernels.common.weights import FLOAT_WEIGHTS, as_float, compact, is_float_operand, operand, stored_name
from mcucc.ops.core.axes import axis_of, with_size
from mcucc.ops.core.indices import INDEX_NOTE, bounds_field, check_indices, in_smallest_type, index_type
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import Kind, OutputScale
from mcucc.ops.movement.strided import move, part, unit_for, word_kernel
from mcucc.targets.target import Target
from mcucc.util.errors import require


def gather_step(
    source: Tensor, indices: Tensor, output: Tensor, axis: int, *, rank: int = 1, batch_axes: int = 0
) -> Step:
    """Each index selects along `rank` axes from `axis` on. The first `batch_axes` have indices of their own."""
    indices, bounds = in_smallest_type(indices), source.shape[axis : axis + rank]
    blocks, length = math.prod(source.shape[:axis]), math.prod(source.shape[axis + rank :]) * source.dtype.itemsize
    unit, picks = unit_for(length), output.nbytes // length // blocks
    return Step(
        word_kernel("portable/movement/gather", unit, f"by_{suffix(indices.dtype)}", Index=index_type(indices)),
        {
            "blocks": blocks,
            "block": source.nbytes // blocks // unit,
            "batch": math.prod(source.shape[batch_axes:axis]),
            "picks": picks,
            "slice": length // unit,
            "bounds": bounds_field(bounds),
        },
        (Read(source), Read(indices), Write(output)),
        cycles=CALL_CYCLES + blocks * picks * (15 + 15 * rank + run_cycles(length, unit) * (length > unit)),
        error=None if indices.is_constant else "INDEX",
    )


def _axes(node: Node) -> tuple[int, int]:
    """Returns the axis that is indexed, and the number of batch axes."""
    source, indices = node.inputs
    axis, batch_axes = (
        axis_of(node.options_as(GatherOptions).axis, source.rank),
        node.options_as(GatherOptions).batch_dims,
    )
    batch_axes += indices.rank if batch_axes < 0 else 0
    fits = 0 <= batch_axes <= min(axis, indices.rank) and source.shape[:batch_axes] == indices.shape[:batch_axes]
    require(fits, f"{source} and its indices {indices} do not share {batch_axes} batch axes before axis {axis}")
    return axis, batch_axes


def _gather_shape(node: Node) -> Shape:
    (source, indices), (axis, batch_axes) = node.inputs, _axes(node)
    check_indices(indices, (source.shape[axis],))
    return with_size(source.shape, axis, *indices.shape[batch_axes:])


def _fold_gather(node: Node) -> Array:
    (source, indices), (axis, batch_axes) = node.inputs, _axes(node)
    batches, picks = math.prod(indices.shape[:batch_axes]), math.prod(indices.shape[batch_axes:])
    shape = batches, math.prod(source.shape[batch_axes:axis]), source.shape[axis], math.prod(source.shape[axis + 1 :])
    return np.take_along_axis(source.value.reshape(shape), indices.value.reshape(batches, 1, picks, 1).astype(int), 2)


def _lower_gather(node: Node, target: Target) -> list[Step]:
    (source, indices), (axis, batch_axes) = node.inputs, _axes(node)
    if indices.is_constant and not batch_axes:
        picks = indices.value.ravel().astype(np.int64)
        stride = int(picks[1] - picks[0]) if len(picks) > 1 else 1
        if stride and (np.diff(picks) == stride).all():
            end = int(picks[-1]) + stride
            return move(source, part(axis, slice(int(picks[0]), end if end >= 0 else None, stride)), node.output)
    return [gather_step(source, indices, node.output, axis, batch_axes=batch_axes)]


def _gather_nd_shape(node: Node) -> Shape:
    source, indices = node.inputs
    require(indices.rank and 0 < indices.shape[-1] <= source.rank, f"{indices} are no indices into {source}")
    check_indices(indices, source.shape[: indices.shape[-1]])
    return indices.shape[:-1] + source.shape[indices.shape[-1] :]


def _check_lookup(node: Node) -> Iterator[str]:
    table = node.inputs[1]
    if not table.rank:
        yield f"its table {table} has no rows"
    if node.output.dtype is not table.dtype and not (node.output.dtype is DType.FLOAT32 and is_float_operand(table)):
        yield f"a table of {table.dtype} cannot give {node.output.dtype}"


def _lookup_shape(node: Node) -> Shape:
    indices, table = node.inputs
    check_indices(indices, table.shape[:1])
    return indices.shape + table.shape[1:]


def _fold_lookup(node: Node) -> Array:
    indices, table = node.inputs
    return np.asarray((table if table.dtype is node.output.dtype else as_float(table)).value[indices.value])


def _lower_lookup(node: Node, target: Target) -> list[Step]:
    (indices, table), output = node.inputs, node.output
    table = table if table.dtype is output.dtype else compact(table, 0)
    if table.dtype is output.dtype:
        return [gather_step(table, indices, output, 0)]
    scales = np.array(
        table.quantization.scales if table.quantization and table.dtype.itemsize == 1 else (1,), np.float32
    )
    step = Step(
        Kernel(
            "portable/movement/embedding",
            f"{stored_name(table)}_by_{suffix(indices.dtype)}",
            {"stored": stored_name(table), "Index": index_type(indices)},
            stack=96,
        ),
        {
            "picks": indices.size,
            "rows": table.shape[0],
            "depth": output.size // indices.size,
            "row_mask": -(len(scales) > 1),
            "scales": scales,
        },
        (operand(table), Read(indices), Write(output)),
        cycles=CALL_CYCLES + 14 * output.size,
        error="INDEX",
    )
    return [step]


register(
    Operator(
        name="GATHER",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        inputs=2,
        output_scale=OutputScale.SAME,
        kind=Kind.SLICE,
        note=INDEX_NOTE,
        shape=_gather_shape,
        fold=_fold_gather,
        lower=_lower_gather,
    ),
    Operator(
        name="GATHER_ND",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        inputs=2,
        output_scale=OutputScale.SAME,
        note=INDEX_NOTE,
        shape=_gather_nd_shape,
        fold=lambda node: node.inputs[0].value[tuple(np.moveaxis(node.inputs[1].value, -1, 0))],
        lower=lambda node, target: [
            gather_step(node.inputs[0], node.inputs[1], node.output, 0, rank=node.inputs[1].shape[-1])
        ],
    ),
    Operator(
        name="EMBEDDING_LOOKUP",
        types=(*FLOAT_WEIGHTS, DType.INT16, DType.INT32),
        key=1,
        narrow_weights=(1,),
        inputs=2,
        output_scale=OutputScale.SAME,
        keeps_type=False,
        note=f"A constant table of float16, int8 or int4 also gives float32. {INDEX_NOTE}",
        check=_check_lookup,
        shape=_lookup_shape,
        fold=_fold_lookup,
        lower=_lower_lookup,
    ),
)
