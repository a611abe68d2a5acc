"""CONV_3D and CONV_3D_TRANSPOSE."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from mcucc.ir import DType, Node, Shape, Tensor
from mcucc.ir.options import ConvolutionOptions
from mcucc.ir.step import Field, Kernel, Read, Step, Write
from mcucc.kernels.common.layers import Axis
from mcucc.kernels.common.weights import operand
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import Kind, Weights
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.sliding import axis
from mcucc.ops.nn.transposed_convolution import stated_shape, transposed_axis
from mcucc.ops.nn.weight_checks import check_arithmetic
from mcucc.targets.target import Target
from mcucc.util.errors import require

TRANSPOSED = "CONV_3D_TRANSPOSE"


def operands(node: Node) -> tuple[Tensor, Tensor, Tensor | None, int]:
    """The input, the weights, the bias, and the weights' axis of output channels."""
    if node.op == TRANSPOSED:
        return node.inputs[2], node.inputs[1], node.optional(3), 3
    return node.inputs[0], node.inputs[1], node.optional(2), 4


def check(node: Node) -> Iterator[str]:
    source, weights, bias, channel_axis = operands(node)
    require(source.rank == weights.rank == 5, f"input {source} and weights {weights} must have five dimensions")
    require(all(source.shape[1:]), f"input {source} is empty")
    if source.shape[4] != weights.shape[7 - channel_axis]:
        yield f"the channels of input {source} do not match weights {weights}"
    yield from check_arithmetic(node, source, weights, bias, channel_axis)


def axes(node: Node) -> Iterator[Axis]:
    source, weights, _, channel_axis = operands(node)
    options = node.options_as(ConvolutionOptions)
    for i in range(3):
        sliding = weights.shape[i], options.strides[i], options.dilations[i], options.padding
        if node.op == TRANSPOSED:
            yield transposed_axis(source.shape[i + 1], stated_shape(node, weights.shape[channel_axis])[i + 1], *sliding)
        else:
            yield axis(source.shape[i + 1], *sliding)


def shape(node: Node) -> Shape:
    source, weights, _, channel_axis = operands(node)
    return source.shape[0], *(each.output for each in axes(node)), weights.shape[channel_axis]


def lower(node: Node, target: Target) -> Iterator[Step]:
    arithmetic = arithmetic_of(node, *operands(node))
    source, weights, transposed = arithmetic.source, arithmetic.weights, node.op == TRANSPOSED
    variant = f"transposed_{arithmetic.variant}" if transposed else arithmetic.variant
    params: dict[str, Field] = {
        "axes": tuple(map(asdict, axes(node))),
        "batches": source.shape[0],
        "input_channels": source.shape[4],
        "output_channels": arithmetic.channels,
        "arithmetic": arithmetic.params,
    }
    voxels = source.size // source.shape[4] if transposed else node.output.size // arithmetic.channels
    yield Step(
        Kernel("portable/nn/conv_3d", variant, {**arithmetic.bindings, "transposed": int(transposed)}, stack=216),
        params,
        (Read(source), operand(weights), arithmetic.bias_operand, Write(node.output)),
        cycles=14 * voxels * weights.size,
        macs=voxels * weights.size,
    )


for _name, _key in (("CONV_3D", 0), (TRANSPOSED, 2)):
    register(
        Operator(
            name=_name,
            types=(DType.FLOAT32,),
            key=_key,
            inputs=3 if _key else 2,
            optional_inputs=1,
            constants=(0,) if _key else (),
            kind=Kind.OTHER_CONVOLUTION,
            weights=Weights(1, 3 if _key else 2, lambda node: operands(node)[3]),
            narrow_weights=(1,),
            fuses_activation=True,
            check=check,
            shape=shape,
            lower=lower,
        )
    )
