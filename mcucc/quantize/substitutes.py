"""Replaces float operators by others that compute the same, and that have an integer form or a more exact one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mcucc.ir import ABSENT, Node, Tensor, like
from mcucc.ir.options import (
    NO_MARGINS,
    ActivationOptions,
    FullyConnectedOptions,
    MatMulOptions,
    PoolOptions,
    ReductionOptions,
    SlidingOptions,
)
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import int32_constant, merged_origins, reshape
from mcucc.passes.rewrites.dilation import dilate_convolution
from mcucc.passes.rewrites.reshapes import merge_reshapes
from mcucc.passes.rewrites.rules import Links, Replacement, rule
from mcucc.passes.rewrites.time_rows import make_window_vertical
from mcucc.quantize.forms import is_real, weights_of


def real_constant(values: ArrayLike, name: str = "") -> Tensor:
    return Tensor.constant(name, np.array(values, np.float32))


def _product(node: Node, left: Tensor, right: Tensor) -> Node:
    options = node.options if isinstance(node.options, ActivationOptions) else ActivationOptions()
    return Node("MUL", [left, right], node.outputs, options, node.origins)


@rule("SQUARE", "POW")
def _multiply_by_itself(node: Node, links: Links) -> Replacement:
    base, exponent = node.inputs[0], node.optional(1)
    is_square = not exponent or (exponent.is_constant and (exponent.value == 2).all())
    return [_product(node, base, base)] if is_square and is_real(base) and base.shape == node.output.shape else None


@rule("NEG")
def _multiply_by_minus_one(node: Node, links: Links) -> Replacement:
    return [_product(node, node.inputs[0], real_constant(-1))] if is_real(node.output) else None


@rule("DIV")
def _multiply_by_reciprocal(node: Node, links: Links) -> Replacement:
    """A divisor that is a square root is that of a normalisation."""
    dividend, divisor = node.inputs
    if not is_real(divisor):
        return None
    if divisor.is_constant:
        is_safe = (np.abs(divisor.value) >= np.finfo(np.float32).tiny).all()
        return [_product(node, dividend, real_constant(1 / divisor.value, divisor.name))] if is_safe else None
    if not (root := links.producer(divisor, "SQRT")):
        return None
    inverse = Tensor("", divisor.dtype, divisor.shape)
    return [Node("RSQRT", root.inputs, [inverse], origins=root.origins), _product(node, dividend, inverse)]


@rule("ADD_N")
def _add_in_pairs(node: Node, links: Links) -> Replacement:
    if not is_real(node.output) or len(node.inputs) < 2:
        return None
    sums = [node.inputs[0], *(like(node.output) for _ in node.inputs[2:]), node.output]
    steps = zip(sums, node.inputs[1:], sums[1:], strict=False)
    return [Node("ADD", [before, term], [after], ActivationOptions(), node.origins) for before, term, after in steps]


@rule("AVERAGE_POOL_2D")
def _take_mean(node: Node, links: Links) -> Replacement:
    """The average of a whole image has a small range. A pool must keep its input's scale, and MEAN gets its own."""
    source, options = node.inputs[0], node.options_as(PoolOptions)
    is_global = options.window == source.shape[1:3] and node.output.shape[1:3] == (1, 1)
    if not (is_real(source) and is_global and fused_activation(node) == "NONE"):
        return None
    return [
        Node("MEAN", [source, int32_constant([1, 2])], node.outputs, ReductionOptions(keeps_dims=True), node.origins)
    ]


@rule("BATCH_MATMUL")
def _use_dense_layer(node: Node, links: Links) -> Replacement:
    """That has a bias, and a scale for each output."""
    weights, options = weights_of(node), node.options_as(MatMulOptions)
    if not weights or options.transposes_left or weights.size != weights.shape[-1] * weights.shape[-2]:
        return None
    matrix = weights.value.reshape(weights.shape[-2:])
    matrix = np.ascontiguousarray(matrix if options.transposes_right else matrix.T)
    inputs = [node.inputs[0], real_constant(matrix, weights.name), ABSENT]
    output = like(node.output, (*node.inputs[0].shape[:-1], len(matrix)))
    dense = Node("FULLY_CONNECTED", inputs, [output], FullyConnectedOptions(keeps_dims=True), merged_origins(node))
    if output.shape == node.output.shape:
        return [replace(dense, outputs=node.outputs)]
    return [dense, reshape(output, node.output, node.origins)]


@rule(Kind.CONVOLUTION)
def _turn_dilated_window(node: Node, links: Links) -> Replacement:
    """`dilate_convolution` finds a one-dimensional convolution only if its window is vertical."""
    spread = links.producer(links.before_reshape(node.inputs[0]), "SPACE_TO_BATCH_ND")
    return make_window_vertical.rewrite(node, links) if spread else None


@rule(Kind.CONVOLUTION)
def _pad_first(node: Node, links: Links) -> Replacement:
    """A file has no option for the padding that `dilate_convolution` gives a layer."""
    source, options = node.inputs[0], node.options_as(SlidingOptions)
    if options.extra_padding == NO_MARGINS:
        return None
    amounts = [(0, 0), *options.extra_padding, (0, 0)]
    padded = like(source, tuple(size + sum(ends) for size, ends in zip(source.shape, amounts, strict=True)))
    return [
        Node("PAD", [source, int32_constant(amounts)], [padded], origins=node.origins),
        replace(node, inputs=[padded, *node.inputs[1:]], options=replace(options, extra_padding=NO_MARGINS)),
    ]


SUBSTITUTES = (
    # TFLM pads an int8 SPACE_TO_BATCH_ND with the wrong value, and runs a dilated convolution right.
    merge_reshapes,
    _turn_dilated_window,
    dilate_convolution,
    _pad_first,
    _multiply_by_itself,
    _multiply_by_minus_one,
    _multiply_by_reciprocal,
    _add_in_pairs,
    _take_mean,
    _use_dense_layer,
)
