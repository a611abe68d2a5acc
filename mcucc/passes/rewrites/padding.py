"""Folds a PAD into the convolution or max pool that reads it, as the option `extra_padding`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, Node, Shape, Tensor, like
from mcucc.ir.options import Margins, PoolOptions, SlidingOptions
from mcucc.ir.tensor import without_ones
from mcucc.ops.core.ranges import (
    Range,
)
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import keeps_values, reshape, with_tensors
from mcucc.passes.ranges import output_range
from mcucc.passes.rewrites.rules import Links, Replacement, matches, rule


@rule(Kind.CONVOLUTION, "MAX_POOL_2D")
def fold_padding(node: Node, links: Links) -> Replacement:
    image = node.inputs[0]
    padded = links.before_reshape(image)
    pad = links.producer(padded, Kind.PAD)
    if not pad or not keeps_values(pad) or not all(tensor.is_constant for tensor in pad.operands[1:]):
        return None
    if not links.is_only_read_by(padded, ("RESHAPE", Kind.PAD, Kind.CONVOLUTION, "MAX_POOL_2D")):
        return None
    amounts = _amounts(pad, image.shape)
    if amounts is None or amounts[[0, 3]].any() or amounts.min() < 0:
        return None
    options = node.options_as(SlidingOptions)
    extra = amounts[1:3] + options.extra_padding
    if not (_max_ignores(pad, node, extra, links) if node.op == "MAX_POOL_2D" else pads_like_convolution(pad)):
        return None
    source = like(image, tuple((image.shape - amounts.sum(axis=1)).tolist()))
    folded = with_tensors(
        node, [source, *node.inputs[1:]], node.output, pad, options=replace(options, extra_padding=as_pairs(extra))
    )
    return [reshape(pad.inputs[0], source, pad.origins), folded]


def as_pairs(amounts: Array) -> Margins:
    return tuple((before, after) for before, after in amounts.tolist())


def pads_like_convolution(pad: Node) -> bool:
    return _filler(pad) == pad.output.zero_point


def _filler(pad: Node) -> float:
    value = pad.optional(2) if matches(pad, Kind.PAD) else None
    return float(value.value.flat[0]) if value else pad.output.zero_point


def _amounts(pad: Node, shape: Shape) -> Array | None:
    """The padding of each axis of `shape`, if that differs from the PAD's own only in axes of size 1."""
    if without_ones(shape) != without_ones(pad.output.shape):
        return None
    amounts = np.zeros((len(shape), 2), np.int64)
    amounts[np.not_equal(shape, 1)] = pad.inputs[1].value.reshape(-1, 2)[np.not_equal(pad.output.shape, 1)]
    return amounts


def _max_ignores(pad: Node, pool: Node, extra: Array, links: Links) -> bool:
    """Whether a max pool can skip the padding: no real value is below it, and every window holds a real value."""
    options = pool.options_as(PoolOptions)
    window = np.array(options.window)[:, None]
    if options.padding != "VALID" or (extra >= window).any():
        return False
    return _filler(pad) <= _least_value(pad.inputs[0], links)


def _least_value(tensor: Tensor, links: Links) -> float:
    producer = links.producer(tensor, lambda operator: operator.outputs == 1)
    return float((output_range(producer, {}) if producer else Range.unknown(tensor)).low.min())
