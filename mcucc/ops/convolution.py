"""CONV_2D."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc import kernels
from mcucc.graph import DType, Node, Shape
from mcucc.graph.fixed_point import activation_range, quantize_multiplier
from mcucc.kernels.layers import Convolution
from mcucc.ops.operator import Operator, register
from mcucc.ops.sliding import axes, geometry
from mcucc.step import FirstRow, Kernel, ReadWindow, RowCount, Step, WriteRows
from mcucc.target import Target


def check(node: Node) -> Iterator[str]:
    source, weights = node.inputs[:2]
    if source.rank != 4 or weights.rank != 4 or source.shape[3] != weights.shape[3]:
        yield f"input {source} does not match weights {weights}"
    if not weights.is_constant or weights.dtype is not DType.INT8:
        yield "its weights must be constant and int8"


def shape(node: Node) -> Shape:
    source, weights = node.inputs[:2]
    rows, columns = axes(node, *weights.shape[1:3])
    return source.shape[0], rows.output, columns.output, weights.shape[0]


def describe(node: Node) -> Convolution:
    source, weights, bias, output = node.inputs[0], node.inputs[1], node.optional(2), node.output
    assert weights.quantization
    channels = weights.shape[0]
    scales = np.broadcast_to(weights.quantization.scales, channels)
    multipliers, shifts = np.array([quantize_multiplier(source.scale * scale / output.scale) for scale in scales]).T
    rows, columns = axes(node, *weights.shape[1:3])
    return Convolution(
        input=source,
        output=output,
        batches=source.shape[0],
        rows=rows,
        columns=columns,
        input_channels=source.shape[3],
        output_channels=channels,
        clamp=activation_range(node.options["fused_activation_function"], output),
        weights=weights.value,
        bias=bias.value.astype(np.int64) if bias else np.zeros(channels, np.int64),
        multipliers=multipliers,
        shifts=shifts,
    )


def general(layer: Convolution) -> Step:
    return Step(
        Kernel("portable/conv", "s8", {"T": "mcucc_s8"}),
        params={
            **geometry(layer.rows, layer.columns),
            "input_channels": layer.input_channels,
            "output_channels": layer.output_channels,
            "input_zero_point": layer.input.zero_point,
            "output_zero_point": layer.output.zero_point,
            "low": layer.clamp[0],
            "high": layer.clamp[1],
            "weights": layer.weights,
            "bias": layer.bias.astype(np.int32),
            "multipliers": layer.multipliers.astype(np.int32),
            "shifts": layer.shifts.astype(np.int8),
        },
        arguments=(ReadWindow(layer.input, layer.rows.window), WriteRows(layer.output), FirstRow(), RowCount()),
        cycles=8 * layer.macs,
        macs=layer.macs,
        rows=layer.rows.output,
        batches=layer.batches,
    )


def lower(node: Node, target: Target) -> Iterator[Step]:
    layer = describe(node)
    yield kernels.tuned(layer, target) or general(layer)


register(
    Operator(
        name="CONV_2D",
        types=(DType.INT8,),
        inputs=2,
        optional_inputs=1,
        rescales=True,
        check=check,
        shape=shape,
        lower=lower,
    )
)
