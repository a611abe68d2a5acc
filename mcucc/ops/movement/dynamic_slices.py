"""Slices and updates whose size is constant, and whose position is known only at run time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.options import ReverseSequenceOptions
from mcucc.ir.step import CALL_CYCLES, Field, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import suffix
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.axes import axis_of, with_size
from mcucc.ops.core.indices import INDEX_NOTE, check_indices, index_type
from mcucc.ops.core.operands import require_integers, require_type
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.core.walks import Loop, dense_strides, loops, walk
from mcucc.ops.movement.strided import View, offset_in, placeholder, word_kernel
from mcucc.targets.target import Target
from mcucc.util.errors import require


def _kernel(source: str, moved: Tensor, indices: Tensor) -> Kernel:
    return word_kernel(source, moved.dtype.itemsize, f"by_{suffix(indices.dtype)}", Index=index_type(indices))


def _runs(shape: Shape, strides: Sequence[int]) -> dict[str, Field]:
    outer = loops(shape, strides)
    run = outer.pop() if outer and outer[-1].strides == (1,) else Loop(1, (1,))
    return {"runs": math.prod(shape) // run.size, "run": run.size, "walk": walk(outer)}


def _start_limits(limits: Sequence[int], strides: Sequence[int]) -> dict[str, Field]:
    return {"rank": len(limits), "limits": np.array(limits, np.int32), "strides": np.array(strides, np.int32)}


def dynamic_slice_step(node: Node, view: View, axes: Sequence[int | None], lengths: Sequence[int]) -> Step:
    """Returns the call that copies a slice whose start is input 1.

    `view` is the slice for a start of 0. Element i of the start moves it along `axes[i]`, and its size there
    is `lengths[i]`.
    """
    (source, starts), output = node.inputs[:2], node.output
    whole, strides, unit = placeholder(source), dense_strides(source.shape), source.dtype.itemsize
    taken = view(whole)
    limits = [-1 if axis is None else source.shape[axis] - length for axis, length in zip(axes, lengths, strict=True)]
    return Step(
        _kernel("portable/movement/dynamic_slice", source, starts),
        {
            "origin": offset_in(taken, whole) // unit,
            "wraps": int(node.op == "STRIDED_SLICE"),
            **_runs(taken.shape, [stride // unit for stride in taken.strides]),
            **_start_limits(limits, [0 if axis is None else strides[axis] for axis in axes]),
        },
        (Read(source), Read(starts), Write(output)),
        cycles=2 * CALL_CYCLES + 8 * output.size,
        error="INDEX",
    )


def _update_shape(node: Node) -> Shape:
    source, update, starts = node.inputs
    require_type(update, "update", source)
    require_integers(starts, "starts")
    fits = source.rank == update.rank == starts.size and min(_greatest_starts(node), default=0) >= 0
    require(fits, f"the update {update} with the starts {starts} does not fit {source}")
    return source.shape


def _greatest_starts(node: Node) -> list[int]:
    return [whole - size for whole, size in zip(node.inputs[0].shape, node.inputs[1].shape, strict=True)]


def _fold_update(node: Node) -> Array:
    source, update, starts = node.inputs
    output = source.value.copy()
    inside = (
        min(max(start, 0), most)
        for start, most in zip(starts.value.ravel().tolist(), _greatest_starts(node), strict=True)
    )
    output[tuple(slice(start, start + size) for start, size in zip(inside, update.shape, strict=True))] = update.value
    return output


def _lower_update(node: Node, target: Target) -> Iterator[Step]:
    (source, update, starts), output = node.inputs, node.output
    if update.size in (0, source.size):
        yield copy(update if update.size else source, output)
        return
    strides = dense_strides(source.shape)
    yield Step(
        _kernel("portable/movement/update_slice", source, starts),
        {"size": source.size, **_runs(update.shape, strides), **_start_limits(_greatest_starts(node), strides)},
        (Read(source, in_place=True), Read(update), Read(starts), Write(output)),
        cycles=2 * CALL_CYCLES + source.nbytes // 2 + 2 * update.nbytes,
    )


def _sequence_axes(node: Node) -> tuple[int, int]:
    options = node.options_as(ReverseSequenceOptions)
    batch, step = (axis_of(axis, node.inputs[0].rank) for axis in (options.batch_axis, options.time_axis))
    return batch, step


def _sequence_shape(node: Node) -> Shape:
    (source, lengths), (batch, step) = node.inputs, _sequence_axes(node)
    require(batch != step, f"axis {step} cannot be both the batch and the sequence")
    require(lengths.shape == (source.shape[batch],), f"the lengths {lengths} do not fit axis {batch} of {source}")
    check_indices(lengths, (source.shape[step] + 1,))
    return source.shape


def _fold_sequences(node: Node) -> Array:
    (source, lengths), (batch, step) = node.inputs, _sequence_axes(node)
    ones = (1,) * source.rank
    ends = lengths.value.astype(np.int64).reshape(with_size(ones, batch, lengths.size))
    steps = np.arange(source.shape[step]).reshape(with_size(ones, step, source.shape[step]))
    return np.take_along_axis(source.value, np.where(steps < ends, ends - 1 - steps, steps), step)


def _lower_sequences(node: Node, target: Target) -> Iterator[Step]:
    (source, lengths), (batch, step) = node.inputs, _sequence_axes(node)
    shape = source.shape[: max(batch, step) + 1]
    outer = [Loop(size, (int(axis == batch), int(axis == step))) for axis, size in enumerate(shape)]
    runs = math.prod(shape)
    yield Step(
        _kernel("portable/movement/reverse_sequence", source, lengths),
        {
            "runs": runs,
            "run": source.size // runs,
            "steps": shape[step],
            "step_stride": dense_strides(source.shape)[step],
            "batch_walk": walk(outer, 0),
            "step_walk": walk(outer, 1),
        },
        (Read(source), Read(lengths), Write(node.output)),
        cycles=CALL_CYCLES + 7 * source.size + 70 * runs,
        error=None if lengths.is_constant else "INDEX",
    )


register(
    Operator(
        name="DYNAMIC_UPDATE_SLICE",
        types=ANY_TYPE,
        output_scale=OutputScale.SAME,
        inputs=3,
        shape=_update_shape,
        fold=_fold_update,
        lower=_lower_update,
    ),
    Operator(
        name="REVERSE_SEQUENCE",
        types=ANY_TYPE,
        unportable_types=(DType.INT8, DType.INT16),
        output_scale=OutputScale.SAME,
        inputs=2,
        note=INDEX_NOTE,
        shape=_sequence_shape,
        fold=_fold_sequences,
        lower=_lower_sequences,
    ),
)
