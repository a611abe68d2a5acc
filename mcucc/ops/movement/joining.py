"""CONCATENATION and PACK."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from mcucc.ir import Array, Node, Shape, Tensor, like
from mcucc.ir.options import ConcatenationOptions
from mcucc.ir.step import CALL_CYCLES, ReadRows, RowCount, Step, WriteRows, forward_lead, row_count
from mcucc.kernels.common.copy import LONGEST_SHORT_RUN, run_cycles
from mcucc.ops.core.axes import axis_of, with_size
from mcucc.ops.core.fused import check_fused
from mcucc.ops.core.operator import (
    ANY_TYPE,
    BYTE_TYPES,
    MANY,
    Operator,
    register,
    unlike_scales_caveat,
)
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.common import every_value, same_types, table_step
from mcucc.ops.elementwise.formula import round_half_away, saturated
from mcucc.ops.movement.strided import View, move, unit_for, word_kernel
from mcucc.targets.target import Target
from mcucc.util.errors import require

MAX_INTERLEAVED = 8
"""The most inputs that one call joins. Each is an argument of the kernel, and so takes stack."""


def _axis(node: Node) -> int:
    return axis_of(node.options_as(ConcatenationOptions).axis, node.inputs[0].rank + (node.op == "PACK"))


def _check(node: Node) -> Iterator[str]:
    yield from same_types(node)
    yield from check_fused(node, ["NONE"])


def _shape(node: Node) -> Shape:
    first, axis = node.inputs[0], _axis(node)
    for other in node.inputs:
        if node.op == "PACK":
            require(other.shape == first.shape, f"its inputs {first} and {other} differ in shape")
        else:
            fits = other.rank == first.rank and with_size(other.shape, axis) == with_size(first.shape, axis)
            require(fits, f"its inputs {first} and {other} differ in more than axis {axis}")
    if node.op == "PACK":
        return (*first.shape[:axis], len(node.inputs), *first.shape[axis:])
    return with_size(first.shape, axis, sum(tensor.shape[axis] for tensor in node.inputs))


def _rescaling(node: Node, source: Tensor) -> Array | None:
    """Returns a table for an 8-bit input that is quantised unlike the output, as early converters left some."""
    have_one_scale = all(each.scale and not each.is_per_channel for each in (source, node.output))
    if node.op == "PACK" or source.dtype not in BYTE_TYPES or not have_one_scale:
        return None
    if (source.scale, source.zero_point) == (node.output.scale, node.output.zero_point):
        return None
    # TFLM refuses such a part. LiteRT rescales it in float32, which rounds unlike QUANTIZE.
    with np.errstate(all="ignore"):
        ratio = np.float32(source.scale) * (1 / np.float32(node.output.scale))
        steps = every_value(source).astype(np.float32) * ratio - source.zero_point * ratio
    require(np.isfinite(steps).all(), f"its input {source} cannot be brought to its scale; quantise the model again")
    return saturated(round_half_away(steps) + node.output.zero_point, source.dtype)


def _copied(node: Node) -> list[Tensor]:
    """Returns the inputs whose bytes go to the output as they are."""
    return [source for source in node.inputs if _rescaling(node, source) is None]


def _fold(node: Node) -> Array:
    values = [
        each.value if (table := _rescaling(node, each)) is None else table[each.value.view(np.uint8)]
        for each in node.inputs
    ]
    return np.stack(values, _axis(node)) if node.op == "PACK" else np.concatenate(values, _axis(node))


def _lower(node: Node, target: Target) -> Iterator[Step]:
    output, parts = node.output, [tensor for tensor in node.inputs if tensor.size]
    for index, source in enumerate(parts):
        if (table := _rescaling(node, source)) is not None:
            parts[index] = like(output, source.shape)
            yield table_step(source, table, parts[index], target)

    pixels = math.prod(output.shape[: _axis(node)])
    if pixels > 1 and 1 < len(parts) <= MAX_INTERLEAVED:
        yield _interleave(parts, output, pixels)
        return
    bounds = pairwise(accumulate((tensor.size // pixels for tensor in parts), initial=0))
    for source, (start, end) in zip(parts, bounds, strict=True):
        yield from move(source, _columns(pixels, 0, end - start), output, _columns(pixels, start, end))


def _columns(pixels: int, start: int, end: int) -> View:
    return lambda array: array.reshape(pixels, -1)[:, start:end]


def _interleave(parts: list[Tensor], output: Tensor, pixels: int) -> Step:
    lengths = [tensor.nbytes // pixels for tensor in parts]
    unit, names = unit_for(*lengths), "abcdefgh"[: len(parts)]
    rows = row_count(output) if all(row_count(tensor) == row_count(output) for tensor in parts) else 1
    # With short runs, most of the time would go to branches, so their lengths are compiled in.
    runs, is_short = tuple(length // unit for length in lengths), min(lengths) <= LONGEST_SHORT_RUN
    pixel_cycles = 5 + sum(run_cycles(length, unit) + (-9 if is_short else 4) for length in lengths)
    kernel = word_kernel(
        "portable/movement/interleave",
        unit,
        "_".join(map(str, (len(parts), "of", *runs) if is_short else (len(parts),))),
        stack=96 + 12 * len(parts),
        runs=", ".join(map(str, runs) if is_short else (f"p->runs[{index}]" for index in range(len(parts)))),
        parts=len(parts),
        names=", ".join(names),
        parameters=", ".join(f"const void *{name}" for name in names),
    )
    reads = (
        ReadRows(tensor, lead=forward_lead(pixels, length, sum(lengths)))
        for tensor, length in zip(parts, lengths, strict=True)
    )
    return Step(
        replace(kernel, code_bytes=120 + 160 * len(parts)),
        {"runs": runs},
        (*reads, WriteRows(output), RowCount(pixels // rows)),
        cycles=CALL_CYCLES + pixels * pixel_cycles,
        rows=rows,
    )


for _name in ("CONCATENATION", "PACK"):
    register(
        Operator(
            name=_name,
            types=ANY_TYPE,
            optional_inputs=MANY,
            output_scale=OutputScale.SAME,
            is_copy=lambda node: len(node.inputs) == 1 and bool(_copied(node)),
            caveats=lambda node: unlike_scales_caveat(node, _copied(node)),
            check=_check,
            shape=_shape,
            fold=_fold,
            lower=_lower,
        )
    )
