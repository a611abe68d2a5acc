"""Builds the Steps of tuned kernels that take the usual arguments, and declares how far their buffers may overlap."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from mcucc.ir import Array
from mcucc.ir.cost import Rereads
from mcucc.ir.step import (
    Argument,
    Field,
    FirstRow,
    Kernel,
    Read,
    ReadRows,
    ReadWindow,
    RowCount,
    Scratch,
    Step,
    Write,
    WriteRows,
    row_count,
    table,
)
from mcucc.kernels.common.elementwise import Lanewise
from mcucc.kernels.common.layers import Filtering, Pairwise, Spatial

Params = Mapping[str, Field]
RowCycles = Callable[[int], int]
"""The estimate for a call over this many rows."""


def clamp_params(layer: Spatial | Pairwise) -> dict[str, int]:
    """The fused activation of an integer layer."""
    low, high = map(int, layer.clamp)
    return {"low": low, "high": high}


def padding_table(size: int, value: int) -> Array:
    return table(
        np.full(size, value).astype(np.int8), "padding", "What a window reads where it reaches outside the input."
    )


def pointwise_step(
    layer: Spatial, kernel: Kernel, params: Params, cycles: RowCycles, *, lead: int, scratch: int = 0, passes: float = 1
) -> Step:
    """Returns a call of `kernel(params, input, [scratch,] output, pixels)`."""
    spare = (Scratch(scratch),) if scratch else ()
    arguments = (ReadRows(layer.input, lead=lead), *spare, WriteRows(layer.output), RowCount(layer.columns.output))
    return _row_step(layer, kernel, params, arguments, layer.rows.output, cycles, passes)


def window_step(
    layer: Spatial, kernel: Kernel, params: Params, cycles: RowCycles, *, scratch: int, late: int = 0, passes: float = 1
) -> Step:
    """Returns a call of `kernel(params, input, ring, scratch, output, first, count)`.

    The kernel goes through the rows in order, but may still read for one while it writes the `late` bytes after it.
    `passes` is how often it goes through its constants for one image.
    """
    source = ReadWindow(layer.input, layer.rows.window, lead=layer.lead() + late)
    arguments = (source, Scratch(scratch), WriteRows(layer.output), FirstRow(), RowCount())
    return _row_step(layer, kernel, params, arguments, layer.rows.output, cycles, passes)


def global_step(layer: Spatial, kernel: Kernel, params: Params, cycles: RowCycles, *, scratch: int) -> Step:
    """Returns a call of `kernel(params, input, totals, output, first, count)`, whose rows are those of the input."""
    arguments = (ReadRows(layer.input), Scratch(scratch, kept=True), Write(layer.output), FirstRow(), RowCount())
    return _row_step(layer, kernel, params, arguments, layer.rows.input, cycles, 1)


def pairwise_step(layer: Pairwise | Lanewise, kernel: Kernel, params: Params, cycles: Callable[[int], int]) -> Step:
    """Returns a call of `kernel(params, left, right, output, elements)`, which goes through them in order."""
    rows, size = row_count(layer.output), layer.output.size
    left, right = (ReadRows(tensor, lead=0, in_place=True) for tensor in (layer.left, layer.right))
    return Step(
        kernel,
        params,
        (
            left,
            right if layer.right.size == size else Read(layer.right),
            WriteRows(layer.output),
            RowCount(size // rows),
        ),
        cycles=cycles(size),
        rows=rows,
        partial_cycles=lambda count: cycles(count * size // rows),
    )


def _row_step(
    layer: Spatial,
    kernel: Kernel,
    params: Params,
    arguments: tuple[Argument, ...],
    rows: int,
    cycles: RowCycles,
    passes: float,
) -> Step:
    return Step(
        kernel,
        params,
        arguments,
        cycles=layer.batches * cycles(rows),
        macs=layer.macs if isinstance(layer, Filtering) else 0,
        rows=rows,
        partial_cycles=cycles,
        batches=layer.batches,
        rereads=Rereads(layer.batches * passes),
    )
