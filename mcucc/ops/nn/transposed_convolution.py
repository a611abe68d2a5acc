"""TRANSPOSE_CONV. Each output gathers the inputs that reach it, so there is no tensor of partial sums."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mcucc.ir import Node, Shape
from mcucc.ir.options import ConvolutionOptions
from mcucc.ir.step import Step
from mcucc.kernels.common.layers import Axis, Spatial
from mcucc.ops.core.operands import check_symmetric
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import Kind, OutputScale, Weights
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.filtering import general, time_of
from mcucc.ops.nn.phases import by_phases
from mcucc.ops.nn.sliding import axis, banded_window
from mcucc.ops.nn.weight_checks import TYPES, WEIGHTS_NOTE, check_arithmetic
from mcucc.targets.target import Target
from mcucc.util.errors import require

MAX_ROWS = 65535


def stated_shape(node: Node, channels: int) -> Shape:
    """The output's shape, which a transposed convolution is given as its first input."""
    stated, source = node.inputs[0], node.inputs[2]
    require(stated.dtype.numpy.kind == "i" and stated.size == source.rank, f"{stated} is no shape for its output")
    sizes = tuple(stated.value.ravel().tolist())
    fits = (sizes[0], sizes[-1]) == (source.shape[0], channels) and min(sizes[1:]) > 0
    require(fits, f"input {source} and {channels} filters cannot give the shape {list(sizes)}")
    return sizes


def transposed_axis(size: int, output: int, kernel: int, stride: int, dilation: int, padding: str) -> Axis:
    """A transposed convolution has the padding of the convolution that leads from its output to its input."""
    return replace(axis(output, kernel, stride, dilation, padding), input=size, output=output)


def check(node: Node) -> Iterator[str]:
    weights, source = node.inputs[1:3]
    require(source.rank == weights.rank == 4, f"input {source} and weights {weights} must have four dimensions")
    require(all(source.shape[1:]), f"input {source} is empty")
    if source.shape[3] != weights.shape[3]:
        yield f"the channels of input {source} do not match weights {weights}"
    yield from check_symmetric(source, node.output)
    yield from check_arithmetic(node, source, weights, node.optional(3), 0)


def axes(node: Node, output: Shape) -> Iterator[Axis]:
    (weights, source), options = node.inputs[1:3], node.options_as(ConvolutionOptions)
    for i, stride in enumerate(options.strides, start=1):
        yield transposed_axis(source.shape[i], output[i], weights.shape[i], stride, 1, options.padding)


def shape(node: Node) -> Shape:
    sizes = stated_shape(node, node.inputs[1].shape[0])
    return sizes[0], *(each.output for each in axes(node, sizes)), sizes[3]


def lower(node: Node, target: Target) -> Iterator[Step]:
    (weights, source), output = node.inputs[1:3], node.output
    arithmetic = arithmetic_of(node, source, weights, node.optional(3), 0).widened()
    rows, columns = axes(node, output.shape)
    layer = Spatial(source, output, source.shape[0], rows, columns, source.shape[3], output.shape[3], arithmetic.clamp)
    band = rows.stride if rows.output % rows.stride == 0 else rows.output
    require(rows.output <= MAX_ROWS, f"its output has {rows.output} rows, and the limit is {MAX_ROWS}")
    spread = np.arange(rows.output) + rows.padding
    window = banded_window(rows.input, (spread - rows.kernel) // rows.stride + 1, spread // rows.stride, band, 1)
    direct = [general(layer, arithmetic, target, window, band=band, transposed=True)]
    yield from min(filter(None, (direct, by_phases(layer, arithmetic, target))), key=partial(time_of, target=target))


register(
    Operator(
        name="TRANSPOSE_CONV",
        types=TYPES,
        key=2,
        inputs=3,
        optional_inputs=1,
        constants=(0,),
        rescales=True,
        kind=Kind.OTHER_CONVOLUTION,
        weights=Weights(1, 3, lambda node: 0),
        narrow_weights=(1,),
        fuses_activation=True,
        output_scale=OutputScale.FREE,
        note=WEIGHTS_NOTE,
        check=check,
        shape=shape,
        lower=lower,
    )
)
