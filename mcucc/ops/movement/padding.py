"""PAD, PADV2 and MIRROR_PAD."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor, like
from mcucc.ir.options import MirrorPadOptions
from mcucc.ir.step import CALL_CYCLES, FirstRow, Read, ReadWindow, RowCount, Step, Window, WriteRows
from mcucc.kernels.common.copy import copy, run_cycles
from mcucc.ops.core.axes import pairs, with_size
from mcucc.ops.core.operands import require_type
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import Kind, OutputScale
from mcucc.ops.movement.gathering import gather_step
from mcucc.ops.movement.strided import spread, unit_for, word_kernel
from mcucc.targets.target import Target
from mcucc.util.errors import require


class Padded(NamedTuple):
    """The size of an axis, and the padding before and after it."""

    size: int
    before: int = 0
    after: int = 0

    @property
    def total(self) -> int:
        return sum(self)


def _axes(node: Node) -> list[Padded]:
    source = node.inputs[0]
    amounts = pairs(node.inputs[1], "paddings", source.rank)
    return [Padded(size, *pair) for size, pair in zip(source.shape, amounts, strict=True)]


def _shape(node: Node) -> Shape:
    if filler := node.optional(2):
        require_type(filler, "padding value", node.output)
        require(filler.size == 1, f"its padding value {filler} must be a single value")
    return tuple(axis.total for axis in _axes(node))


def zero_of(tensor: Tensor) -> Tensor:
    return Tensor.constant("zero", np.array(tensor.zero_point, tensor.dtype.numpy))


def padded(values: Array, axes: Sequence[Padded], filler: Tensor) -> Array:
    result = np.full([axis.total for axis in axes], filler.value.ravel()[0])
    result[tuple(slice(axis.before, axis.before + axis.size) for axis in axes)] = values
    return result


def pad_steps(source: Tensor, axes: Sequence[Padded], filler: Tensor, output: Tensor) -> Iterator[Step]:
    if not source.size:
        yield from spread(filler, output)
        return
    if source.size == output.size:
        yield copy(source, output)
        return
    # An image's rows stay an axis, so they can be streamed. Any later axis without padding joins the one before it.
    rows, *rest = axes[1:] if len(axes) > 2 and axes[0].total == 1 else axes
    inner: list[Padded] = []
    for axis in (*rest, Padded(source.dtype.itemsize)):
        is_merged = inner and axis.total == axis.size
        inner.append(Padded(*(axis.size * each for each in inner.pop())) if is_merged else axis)
    *outer, columns, channels = inner if len(inner) > 1 else (Padded(1), *inner)
    if not outer:
        yield _pad_step(source, rows, columns, channels, filler, output)
        return
    lines = Padded(math.prod(axis.size for axis in (rows, *outer)))
    line = Padded(columns.total * channels.total // source.dtype.itemsize)
    halfway = like(output, (lines.size, line.size))
    yield _pad_step(source, lines, columns, channels, filler, halfway)
    yield from pad_steps(halfway, (rows, *outer, line), filler, output)


def _pad_step(source: Tensor, rows: Padded, columns: Padded, channels: Padded, filler: Tensor, output: Tensor) -> Step:
    """Returns the call that pads up to three axes. `channels` is measured in bytes."""
    unit = max(unit_for(*channels) if filler.is_constant else 1, source.dtype.itemsize)
    before, depth, after, pixel = (
        each // unit for each in (channels.before, channels.size, channels.after, channels.total)
    )
    value = np.tile(filler.value.ravel(), unit // filler.dtype.itemsize) if filler.is_constant else Read(filler)
    window = ReadWindow(source, Window(rows.size, padding=rows.before), lead=output.nbytes - source.nbytes)
    return Step(
        word_kernel("portable/movement/pad", unit),
        {
            "top": rows.before,
            "height": rows.size,
            "output_row": columns.total * pixel,
            "left": columns.before * pixel,
            "width": columns.size,
            "right": columns.after * pixel,
            "before": before,
            "depth": depth,
            "after": after,
        },
        (window, value, WriteRows(output), FirstRow(), RowCount()),
        cycles=CALL_CYCLES
        + 6 * (output.nbytes - source.nbytes) // unit
        + rows.size * (30 + columns.size * (15 + run_cycles(depth * unit, unit))),
        rows=rows.total,
    )


def _filler(node: Node) -> Tensor:
    return node.optional(2) or zero_of(node.output)


def _mirrored(node: Node) -> Iterator[Array]:
    """Yields, for each axis, the input position of each output position."""
    reflects = node.options_as(MirrorPadOptions).mode == "REFLECT"
    for size, before, after in _axes(node):
        inside = np.arange(size)
        yield np.pad(inside, (before, after), "reflect" if reflects else "symmetric") if before or after else inside


def _check_mirror(node: Node) -> Iterator[str]:
    for size, *amounts in _axes(node):
        if max(amounts) > max(0, size - (node.options_as(MirrorPadOptions).mode == "REFLECT")):
            yield f"an axis of {size} cannot be mirrored by {max(amounts)}"


def _lower_mirror(node: Node, target: Target) -> Iterator[Step]:
    source, output = node.inputs[0], node.output
    if source.shape == output.shape:
        yield copy(source, output)
    for axis, indices in enumerate(_mirrored(node)):
        if len(indices) != source.shape[axis]:
            shape = with_size(source.shape, axis, len(indices))
            grown = output if shape == output.shape else like(output, shape)
            yield gather_step(source, Tensor.constant("mirror", indices), grown, axis)
            source = grown


for _name in ("PAD", "PADV2"):
    register(
        Operator(
            name=_name,
            types=ANY_TYPE,
            inputs=2,
            optional_inputs=1,
            constants=(1,),
            kind=Kind.PAD,
            output_scale=OutputScale.SAME,
            is_copy=lambda node: node.output.size == node.inputs[0].size,
            passes_channels=lambda node: not node.optional(2) and node.output.shape[-1] == node.inputs[0].shape[-1],
            value_range=lambda node, range_of: range_of(node.inputs[0]).including(node.output.zero_point),
            shape=_shape,
            fold=lambda node: padded(node.inputs[0].value, _axes(node), _filler(node)),
            lower=lambda node, target: pad_steps(node.inputs[0], _axes(node), _filler(node), node.output),
        )
    )
register(
    Operator(
        name="MIRROR_PAD",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        inputs=2,
        constants=(1,),
        output_scale=OutputScale.SAME,
        check=_check_mirror,
        shape=_shape,
        fold=lambda node: node.inputs[0].value[np.ix_(*_mirrored(node))],
        lower=_lower_mirror,
    )
)
