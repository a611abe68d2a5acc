"""A transposed convolution is an ordinary one with filters for each phase of its strides, and then a copy.

With a stride of 2, even output columns take every second tap of a filter, and odd columns take the others. Those are
two phases. All phases of both axes read the same window of the input.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, Tensor, like
from mcucc.ir.step import Binding, Field, FirstRow, Kernel, ReadWindow, RowCount, Step, Window, WriteRows
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Axis, Spatial
from mcucc.ops.nn.filtering import hybrid_convolution, tuned_convolution
from mcucc.targets.target import Goal, Target
from mcucc.util.integers import ceil_div

MOST_GROWTH = 2
"""Taps of 0 fill up the phases to one size. The weights may grow by this factor, or to `FEW_WEIGHTS`."""
FEW_WEIGHTS = 1024


def by_phases(layer: Spatial, arithmetic: Arithmetic, target: Target) -> list[Step] | None:
    """Returns None if no tuned kernel takes the convolution, or it would cost much flash."""
    weights, bias = arithmetic.weights, arithmetic.bias
    if target.goal is Goal.FLASH or not weights.is_constant or (bias and not bias.is_constant):
        return None
    rows, columns = _gathering(layer.rows), _gathering(layer.columns)
    phases = layer.rows.stride * layer.columns.stride
    channels = phases * layer.output_channels
    if channels * rows.kernel * columns.kernel * layer.input_channels > max(MOST_GROWTH * weights.size, FEW_WEIGHTS):
        return None
    is_in_order = layer.rows.stride == 1 and columns.output * layer.columns.stride == layer.columns.output
    phased = layer.output if is_in_order else like(layer.output, (layer.batches, rows.output, columns.output, channels))
    ordinary = replace(layer, output=phased, rows=rows, columns=columns, output_channels=channels)
    arithmetic = replace(
        arithmetic.with_weights(_phase_filters(layer, weights)),
        bias=bias and replace(bias, shape=(channels,), data=np.tile(bias.value.ravel(), phases)),
        scales=arithmetic.scales * (phases if len(arithmetic.scales) > 1 else 1),
        output=phased,
    )
    step = tuned_convolution(ordinary, arithmetic, target) or hybrid_convolution(ordinary, arithmetic, target)
    return None if step is None else [step] if is_in_order else [step, _spread(ordinary, layer)]


def _gathering(axis: Axis) -> Axis:
    """Its output q holds the transposed convolution's outputs from `q * stride - padding % stride` on."""
    taps, skipped = ceil_div(axis.kernel, axis.stride), axis.padding // axis.stride
    outputs = ceil_div(axis.output + axis.padding % axis.stride, axis.stride)
    return Axis(axis.input, outputs, taps, padding=taps - 1 - skipped)


def _phase_filters(layer: Spatial, weights: Tensor) -> Array:
    """The filters go by the row's phase, the column's phase, and the output channel."""
    (filters, height, width, depth), down, across = weights.shape, layer.rows.stride, layer.columns.stride
    margins = [(0, 0), (0, -height % down), (0, -width % across), (0, 0)]
    filled = np.pad(weights.value, margins, constant_values=weights.zero_point)
    taps = filled.reshape(filters, -1, down, filled.shape[2] // across, across, depth)[:, ::-1, :, ::-1]
    return taps.transpose(2, 4, 0, 1, 3, 5).reshape(-1, taps.shape[1], taps.shape[3], depth)


def _spread(ordinary: Spatial, layer: Spatial) -> Step:
    rows, columns, pixel = layer.rows, layer.columns, layer.output_channels * layer.output.dtype.itemsize
    unit = next(size for size in (4, 2, 1) if pixel % size == 0)
    run, top, line = columns.stride * pixel // unit, rows.padding % rows.stride, columns.output * pixel
    bindings: dict[str, Binding] = {"T": f"mcucc_u{8 * unit}", "run": run}
    params: dict[str, Field] = {
        "phases": rows.stride,
        "top": top,
        "left": columns.padding % columns.stride * pixel // unit,
        "input_line": ordinary.columns.output * rows.stride * run,
        "line": line // unit,
    }
    each = np.arange(rows.output)
    lead = (each + 1) * line - (each + top) // rows.stride * ordinary.columns.output * rows.stride * run * unit
    source = ReadWindow(ordinary.output, Window(ordinary.rows.output, 1, 1, -top, rows.stride), lead=int(lead.max()))
    return Step(
        Kernel("portable/nn/spread_phases", f"{run}x{unit}", bindings, stack=96),
        params,
        (source, WriteRows(layer.output), FirstRow(), RowCount()),
        cycles=layer.batches * (40 + rows.output * (45 + ordinary.columns.output * (5 + 3 * run))),
        rows=rows.output,
        batches=layer.batches,
    )
