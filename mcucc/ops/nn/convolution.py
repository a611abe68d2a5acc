"""CONV_2D and DEPTHWISE_CONV_2D."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mcucc.ir import Node, Shape, like
from mcucc.ir.options import NO_MARGINS, SlidingOptions
from mcucc.ir.step import Step
from mcucc.kernels.common.layers import Axis
from mcucc.ops.core.operands import has_int16_zero_point
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import Kind, OutputScale, Weights
from mcucc.ops.movement.padding import Padded, pad_steps, zero_of
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.filtering import convolve
from mcucc.ops.nn.sliding import axes, image_shape, margins_of, spatial
from mcucc.ops.nn.weight_checks import TYPES, WEIGHTS_NOTE, check_arithmetic
from mcucc.targets.target import Target
from mcucc.util.errors import require

# The weights' axis of output channels.
CHANNEL_AXIS = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 3}


def check(node: Node) -> Iterator[str]:
    source, weights = node.inputs[:2]
    require(source.rank == weights.rank == 4, f"input {source} and weights {weights} must have four dimensions")
    require(weights.size and source.shape[3], f"input {source} or weights {weights} have no channels")
    if node.op == "CONV_2D":
        groups, remainder = divmod(source.shape[3], weights.shape[3])
        matches = not remainder and weights.shape[0] % groups == 0
    else:
        matches = weights.shape[0] == 1 and weights.shape[3] % source.shape[3] == 0
    if not matches:
        yield f"the channels of input {source} do not match weights {weights}"
    yield from check_arithmetic(node, source, weights, node.optional(2), CHANNEL_AXIS[node.op])


def shape(node: Node) -> Shape:
    weights = node.inputs[1]
    return image_shape(node, *axes(node, *weights.shape[1:3]), weights.shape[CHANNEL_AXIS[node.op]])


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, weights = node.inputs[:2]
    rows, columns = axes(node, *weights.shape[1:3])
    if has_int16_zero_point(source) and (rows.is_padded or columns.is_padded):
        yield from _lower_with_padded_copy(node, rows, columns, target)
        return
    arithmetic = arithmetic_of(node, source, weights, node.optional(2), CHANNEL_AXIS[node.op])
    if node.op == "DEPTHWISE_CONV_2D":
        arithmetic = arithmetic.widened()
    yield convolve(spatial(node, rows, columns), arithmetic, target)


def _lower_with_padded_copy(node: Node, rows: Axis, columns: Axis, target: Target) -> Iterator[Step]:
    """The int16 kernels pad with 0, so an input with another zero point is padded before they read it."""
    source = node.inputs[0]
    spatial_axes = (Padded(each.input, *margins_of(each)) for each in (rows, columns))
    padded_axes = [Padded(source.shape[0]), *spatial_axes, Padded(source.shape[3])]
    image = like(source, tuple(each.total for each in padded_axes))
    yield from pad_steps(source, padded_axes, zero_of(source), image)
    options = replace(node.options_as(SlidingOptions), padding="VALID", extra_padding=NO_MARGINS)
    yield from lower(replace(node, inputs=[image, *node.inputs[1:]], options=options), target)


for _name in CHANNEL_AXIS:
    register(
        Operator(
            name=_name,
            types=TYPES,
            inputs=2,
            optional_inputs=1,
            rescales=True,
            kind=Kind.CONVOLUTION,
            weights=Weights(1, 2, lambda node: CHANNEL_AXIS[node.op], takes_int4=True),
            narrow_weights=(1,),
            fuses_activation=True,
            output_scale=OutputScale.FREE,
            difference="TFLM ignores the zero points of int16 tensors. mcucc applies them",
            note=WEIGHTS_NOTE,
            check=check,
            shape=shape,
            lower=lower,
        )
    )
