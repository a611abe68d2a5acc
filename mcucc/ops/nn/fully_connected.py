"""FULLY_CONNECTED, as a 1x1 convolution with a pixel for each vector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import FullyConnectedOptions
from mcucc.ir.step import Step, row_count
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Axis, Spatial
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import Kind, OutputScale, Weights
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.filtering import convolve
from mcucc.ops.nn.weight_checks import TYPES, WEIGHTS_NOTE, check_arithmetic
from mcucc.targets.target import Target
from mcucc.util.errors import require


def check(node: Node) -> Iterator[str]:
    source, weights = node.inputs[:2]
    require(weights.rank == 2 and weights.size, f"weights {weights} must be a matrix")
    depth = weights.shape[1]
    if source.size % depth or (node.options_as(FullyConnectedOptions).keeps_dims and source.shape[-1:] != (depth,)):
        yield f"input {source} does not divide into the vectors of {depth} that weights {weights} take"
    if (stored_as := node.options_as(FullyConnectedOptions).weights_format) != "DEFAULT":
        yield f"weights in the format {stored_as} are not supported; convert without shuffling"
    yield from check_arithmetic(node, source, weights, node.optional(2), 0)


def shape(node: Node) -> Shape:
    source, (units, depth) = node.inputs[0], node.inputs[1].shape
    return (
        (*source.shape[:-1], units)
        if node.options_as(FullyConnectedOptions).keeps_dims
        else (source.size // depth, units)
    )


def multiply(arithmetic: Arithmetic, target: Target) -> Step:
    """Each vector of the source times weights of [units, depth]."""
    source, weights = arithmetic.source, arithmetic.weights
    units, depth = weights.shape
    rows = row_count(source) if source.shape[-1:] == (depth,) else 1
    columns = source.size // depth // rows
    layer = Spatial(
        source, arithmetic.output, 1, Axis(rows, rows), Axis(columns, columns), depth, units, arithmetic.clamp
    )
    if weights.is_constant:
        arithmetic = arithmetic.with_weights(weights.value.reshape(units, 1, 1, depth))
    return convolve(layer, arithmetic, target)


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, weights = node.inputs[:2]
    follows_litert = source.dtype is DType.UINT8  # TFLM has no such kernel.
    arithmetic = arithmetic_of(node, source, weights, node.optional(2), 0, float_product=not follows_litert)
    yield multiply(replace(arithmetic, rounds_once=follows_litert), target)


register(
    Operator(
        name="FULLY_CONNECTED",
        types=TYPES,
        inputs=2,
        optional_inputs=1,
        rescales=True,
        kind=Kind.DENSE,
        weights=Weights(1, 2, lambda node: 0, takes_int4=True),
        narrow_weights=(1,),
        fuses_activation=True,
        output_scale=OutputScale.FREE,
        note=WEIGHTS_NOTE,
        check=check,
        shape=shape,
        lower=lower,
    )
)
