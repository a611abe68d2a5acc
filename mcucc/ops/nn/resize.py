"""RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR. Where each row and column comes from is worked out here, once."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from mcucc.ir import Array, DType, Node, Shape
from mcucc.ir.options import ResizeOptions
from mcucc.ir.step import CALL_CYCLES, Binding, Field, FirstRow, Kernel, ReadWindow, RowCount, Step, WriteRows
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.copy import LONGEST_SHORT_RUN, run_cycles
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.ranges import (
    same_range,
)
from mcucc.ops.core.traits import Kind, OutputScale
from mcucc.ops.movement.strided import unit_for
from mcucc.ops.nn.sliding import banded_window
from mcucc.targets.target import Target
from mcucc.util.errors import require

MAX_SIZE = 65535
UNIT = 1 << 10
"""An integer layer's positions and weights have 10 fraction bits."""
HALF = np.float32(0.5)


def shape(node: Node) -> Shape:
    source, size = node.inputs
    require(source.rank == 4 and all(source.shape[1:]), f"input {source} must be [batch, height, width, channels]")
    require(size.dtype.numpy.kind == "i" and size.size == 2, f"its size {size} must be two integers")
    height, width = size.value.ravel().tolist()
    fits = min(height, width) >= 1 and max(height, width, *source.shape[1:3]) <= MAX_SIZE
    require(fits, f"it resizes {source} to {height}x{width}, and each side must be from 1 to {MAX_SIZE}")
    return source.shape[0], height, width, source.shape[3]


def check_bilinear(node: Node) -> Iterator[str]:
    if node.options_as(ResizeOptions).aligns_corners and node.options_as(ResizeOptions).has_half_pixel_centers:
        yield "align_corners and half_pixel_centers exclude each other"


def ratio(node: Node, axis: int) -> tuple[int, int]:
    size, output = node.inputs[0].shape[axis], node.output.shape[axis]
    return (size - 1, output - 1) if node.options_as(ResizeOptions).aligns_corners and output > 1 else (size, output)


def scaled_positions(node: Node, axis: int) -> Array:
    """Returns the input position of each output. They are float32, so that they round as TFLM's do."""
    above, below = map(np.float32, ratio(node, axis))
    positions = np.arange(node.output.shape[axis], dtype=np.float32)
    return np.asarray((positions + HALF * node.options_as(ResizeOptions).has_half_pixel_centers) * (above / below))


def _nearest_positions(node: Node, axis: int) -> Array:
    positions = scaled_positions(node, axis).astype(np.float64) + 0.5 * node.options_as(ResizeOptions).aligns_corners
    return np.asarray(np.minimum(positions, node.inputs[0].shape[axis] - 1).astype(np.uint16))


def _bilinear_positions(node: Node, axis: int) -> Array:
    """Returns the input position of each output, with its fraction."""
    centred = node.options_as(ResizeOptions).has_half_pixel_centers
    if node.output.dtype in (DType.INT8, DType.INT16):
        above, below = ratio(node, axis)
        step = (UNIT * above + below // 2) // below
        positions = (np.arange(node.output.shape[axis]) * step + centred * (step // 2 - UNIT // 2)) / UNIT
    else:
        positions = scaled_positions(node, axis) - HALF * centred
    return np.asarray(np.clip(positions, 0, node.inputs[0].shape[axis] - 1))


def _resize_step(node: Node, kernel: Kernel, params: dict[str, Field], rows: Array, cycles: int) -> Step:
    """`rows` has the position of each output row, and `cycles` is for an output pixel."""
    source, output = node.inputs[0], node.output
    bands = math.gcd(source.shape[1], output.shape[1])
    band, stride = output.shape[1] // bands, source.shape[1] // bands
    window = banded_window(source.shape[1], np.floor(rows), np.ceil(rows), band, stride)
    return Step(
        kernel,
        {"band": band, "input_width": source.shape[2], "width": output.shape[2], **params},
        (ReadWindow(source, window), WriteRows(output), FirstRow(), RowCount()),
        cycles=CALL_CYCLES + output.shape[0] * output.shape[1] * (40 + output.shape[2] * cycles),
        rows=bands,
        batches=source.shape[0],
    )


def lower_nearest(node: Node, target: Target) -> Iterator[Step]:
    rows, columns = _nearest_positions(node, 1), _nearest_positions(node, 2)
    pixel = node.output.shape[3] * node.output.dtype.itemsize
    unit, is_short = unit_for(pixel), pixel <= LONGEST_SHORT_RUN
    bindings: dict[str, Binding] = {"unit": unit, "pixel": pixel if is_short else "p->pixel"}
    kernel = Kernel("portable/nn/resize_nearest", f"of_{pixel}" if is_short else f"u{8 * unit}", bindings, stack=176)
    # A row like the one before is copied whole.
    share = len(np.unique(rows)) / len(rows)
    cycles = math.ceil(share * (run_cycles(pixel, unit) + (-3 if is_short else 10)) + (1 - share) * pixel)
    yield _resize_step(node, kernel, {"pixel": pixel, "rows": rows, "columns": columns}, rows, cycles)


def lower_bilinear(node: Node, target: Target) -> Iterator[Step]:
    dtype, rows = node.output.dtype, _bilinear_positions(node, 1)
    is_float = dtype is DType.FLOAT32

    def table(positions: Array) -> dict[str, Field]:
        fractions = positions % 1
        weights = fractions.astype(np.float32) if is_float else np.rint(fractions * UNIT).astype(np.int16)
        return {"before": positions.astype(np.uint16), "weights": weights}

    bindings = {
        "T": c_type(dtype),
        "Weight": "float" if is_float else "int16_t",
        "Factor": "float" if is_float else "int32_t",
        "Sum": "float" if is_float else "int64_t" if dtype is DType.INT16 else "int32_t",
        "whole": "1" if is_float else str(UNIT),
        "result": "sum" if is_float else "(sum + (1 << 19) - (sum < 0)) >> 20",
    }
    params: dict[str, Field] = {
        "channels": node.output.shape[3],
        "rows": table(rows),
        "columns": table(_bilinear_positions(node, 2)),
    }
    yield _resize_step(
        node,
        Kernel("portable/nn/resize_bilinear", suffix(dtype), bindings, stack=176),
        params,
        rows,
        35 + (28 if dtype is DType.INT16 else 22) * node.output.shape[3],
    )


_resize = partial(
    Operator,
    inputs=2,
    constants=(1,),
    kind=Kind.RESIZE,
    output_scale=OutputScale.SAME,
    passes_channels=lambda node: True,
    shape=shape,
)
register(
    _resize(name="RESIZE_NEAREST_NEIGHBOR", types=ANY_TYPE, value_range=same_range, lower=lower_nearest),
    _resize(
        name="RESIZE_BILINEAR",
        types=(DType.INT8, DType.INT16, DType.UINT8, DType.FLOAT32),
        unportable_types=(DType.INT16,),
        check=check_bilinear,
        lower=lower_bilinear,
    ),
)
