"""CONV_2D and DEPTHWISE_CONV_2D."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import Node, Shape
from mcucc.ir.step import Step
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.filtering import convolve
from mcucc.ops.nn.sliding import axes, image_shape, spatial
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
    arithmetic = arithmetic_of(node, source, weights, node.optional(2), CHANNEL_AXIS[node.op])
    if node.op == "DEPTHWISE_CONV_2D":
        arithmetic = arithmetic.widened()
    yield convolve(spatial(node, *axes(node, *weights.shape[1:3])), arithmetic, target)


for _name in CHANNEL_AXIS:
    register(
        Operator(
            name=_name,
            types=TYPES,
            inputs=2,
            optional_inputs=1,
            rescales=True,
            note=WEIGHTS_NOTE,
            check=check,
            shape=shape,
            lower=lower,
        )
    )
