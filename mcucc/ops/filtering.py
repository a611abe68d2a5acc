"""The choice of a kernel for a convolution, a depthwise convolution or a fully connected layer."""

from __future__ import annotations

from mcucc import kernels
from mcucc.kernels.layers import Convolution, Depthwise, Spatial
from mcucc.ops.arithmetic import Arithmetic
from mcucc.ops.sliding import geometry
from mcucc.step import Field, FirstRow, Kernel, ReadWindow, RowCount, Step, WriteRows
from mcucc.target import Target


def convolve(layer: Spatial, arithmetic: Arithmetic, target: Target) -> Step:
    """The weights are [output channels, height, width, depth], or depthwise ones with the output channels last."""
    is_depthwise = arithmetic.axis != 0
    fields = arithmetic.filtering()
    if fields and (is_depthwise or arithmetic.weights.shape[-1] == layer.input_channels):
        kind = Depthwise if is_depthwise else Convolution
        if step := kernels.tuned(kind(**vars(layer), **fields), target):
            return step
    return _general(layer, arithmetic)


def general_kernel(arithmetic: Arithmetic, *, transposed: bool = False) -> Kernel:
    variant = f"transposed_{arithmetic.variant}" if transposed else arithmetic.variant
    tap = "mcucc_transposed_tap" if transposed else "mcucc_tap"
    return Kernel("portable/conv", variant, {**arithmetic.bindings, "tap": tap})


def general_params(layer: Spatial, arithmetic: Arithmetic) -> dict[str, Field]:
    is_depthwise = arithmetic.axis != 0
    depth = 1 if is_depthwise else arithmetic.weights.shape[-1]
    return {
        **geometry(layer.rows, layer.columns),
        "input_channels": layer.input_channels,
        "output_channels": layer.output_channels,
        "group_inputs": depth,
        "group_outputs": layer.output_channels * depth // layer.input_channels,
        "filter_step": 1 if is_depthwise else arithmetic.weights.size // layer.output_channels,
        "tap_step": layer.output_channels if is_depthwise else depth,
        "arithmetic": arithmetic.params,
    }


def _general(layer: Spatial, arithmetic: Arithmetic) -> Step:
    outputs, taps = layer.output.size, layer.rows.kernel * layer.columns.kernel
    macs = outputs * arithmetic.weights.size // layer.output_channels
    source = ReadWindow(layer.input, layer.rows.window)
    return Step(
        general_kernel(arithmetic),
        general_params(layer, arithmetic),
        (source, *arithmetic.operands, WriteRows(layer.output), FirstRow(), RowCount()),
        cycles=9 * macs + outputs * (60 + 25 * taps),
        macs=macs,
        rows=layer.rows.output,
        batches=layer.batches,
    )
