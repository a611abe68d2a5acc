"""Cancels and merges TRANSPOSE, which exports from PyTorch put around every layer.

A TRANSPOSE sinks below the operators that do not mind the order of the axes, until it meets its inverse, a reduction or
the weights of a fully connected layer.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mcucc.graph import Node, Origin, Shape, Tensor
from mcucc.passes.editing import (
    integers,
    is_per_channel,
    keeps_values,
    like,
    merged_origins,
    reshape,
    rewired,
    with_data,
    without_ones,
)
from mcucc.passes.families import ELEMENTWISE, REDUCTIONS
from mcucc.passes.rules import Links, Replacement, rule

_SINKING = (*ELEMENTWISE, "PAD", "PADV2", "CONCATENATION")
_ABSORBING = (*_SINKING, *REDUCTIONS, "TRANSPOSE")


@rule("TRANSPOSE")
def merge_transposes(node: Node, links: Links) -> Replacement:
    source, order = node.inputs[0], _order(node)
    moved = [axis for axis in order if source.shape[axis] != 1]
    if moved == sorted(moved):
        return [reshape(source, node.output, node.origins)]
    first = links.producer(source, "TRANSPOSE")
    if first is None:
        return None
    both = [_order(first)[axis] for axis in order]
    return [_transpose(first.inputs[0], both, node.output, merged_origins(first, node))]


@rule("RESHAPE")
def sink_below_reshape(node: Node, links: Links) -> Replacement:
    """For a RESHAPE that only adds or removes axes of size 1."""
    first, shape = links.sole_producer(node.inputs[0], "TRANSPOSE"), node.output.shape
    if not (first and keeps_values(first) and without_ones(shape) == without_ones(first.output.shape)):
        return None
    source = first.inputs[0]
    places = [axis for axis, size in enumerate(shape) if size != 1]
    ranks = np.argsort(np.argsort([axis for axis in _order(first) if source.shape[axis] != 1]))
    order = list(range(len(shape)))
    for place, rank in zip(places, ranks, strict=True):
        order[place] = places[rank]
    plain = like(source, _undone(shape, order))
    return [reshape(source, plain, node.origins), _transpose(plain, order, node.output, first.origins)]


@rule(*_SINKING)
def sink_transposes(node: Node, links: Links) -> Replacement:
    count = 1 if node.op in ("PAD", "PADV2") else len(node.inputs)
    values, rest = node.inputs[:count], node.inputs[count:]
    firsts = [_sinkable(tensor, links) for tensor in values if not tensor.is_constant]
    if not firsts or firsts[0] is None or not all(tensor.is_constant for tensor in rest):
        return None
    order = _order(firsts[0])
    if len(order) != node.output.rank or any(first is None or _order(first) != order for first in firsts):
        return None
    if any(is_per_channel(tensor) for tensor in (*values, node.output)):
        return None
    sources = {first.output: first.inputs[0] for first in firsts if first}
    inputs = [sources.get(tensor) or _undone_constant(tensor, order) for tensor in values]
    if rest:
        inputs += [integers(rest[0].value.reshape(-1, 2)[np.argsort(order)]), *rest[1:]]
    options = {"axis": order[node.options["axis"]]} if node.op == "CONCATENATION" else {}
    plain = like(node.output, _undone(node.output.shape, order))
    return [rewired(node, inputs, plain, **options), _transpose(plain, order, node.output, firsts[0].origins)]


@rule(*REDUCTIONS)
def reduce_before_transpose(node: Node, links: Links) -> Replacement:
    first = _sinkable(node.inputs[0], links)
    if first is None or not node.inputs[1].is_constant:
        return None
    source, order = first.inputs[0], _order(first)
    reduced = sorted({order[axis] for axis in node.inputs[1].value.ravel().tolist()})
    kept = like(node.output, tuple(1 if axis in reduced else size for axis, size in enumerate(source.shape)))
    ordered = like(kept, tuple(kept.shape[axis] for axis in order))
    return [
        rewired(node, [source, integers(reduced)], kept, keep_dims=True),
        _transpose(kept, order, ordered, first.origins),
        reshape(ordered, node.output, node.origins),
    ]


@rule("FULLY_CONNECTED")
def transpose_weights_instead(node: Node, links: Links) -> Replacement:
    """For a TRANSPOSE that stays within each of the layer's input vectors."""
    first, weights = links.sole_producer(links.unshaped(node.inputs[0]), "TRANSPOSE"), node.inputs[1]
    if not (first and keeps_values(first) and weights.is_constant) or node.options["weights_format"] != "DEFAULT":
        return None
    source, order = first.inputs[0], _order(first)
    outer = next((axis for axis, came_from in enumerate(order) if axis != came_from), 0)
    inner = first.output.shape[outer:]
    if weights.shape[1] % np.prod(inner):
        return None
    undo = np.argsort([0, *(axis - outer + 1 for axis in order[outer:])])
    data = weights.value.reshape(-1, *inner).transpose(undo).reshape(weights.shape)
    vectors = like(node.inputs[0])
    inputs = [vectors, with_data(weights, data), *node.inputs[2:]]
    return [reshape(source, vectors, first.origins), rewired(node, inputs, node.output, first)]


def _order(node: Node) -> list[int]:
    return [int(axis) % node.output.rank for axis in node.inputs[1].value.ravel()]


def _transpose(source: Tensor, order: Sequence[int], target: Tensor, origins: tuple[Origin, ...]) -> Node:
    return Node("TRANSPOSE", [source, integers(order)], [target], {}, origins)


def _sinkable(tensor: Tensor, links: Links) -> Node | None:
    node = links.producer(tensor, "TRANSPOSE")
    return node if node and keeps_values(node) and links.is_only_read_by(tensor, _ABSORBING) else None


def _undone(shape: Shape, order: Sequence[int]) -> Shape:
    """The shape that the TRANSPOSE turns into this one."""
    return tuple(shape[order.index(axis)] for axis in range(len(order)))


def _undone_constant(tensor: Tensor, order: Sequence[int]) -> Tensor:
    aligned = tensor.value.reshape((1,) * (len(order) - tensor.rank) + tensor.shape)
    return with_data(tensor, aligned.transpose(np.argsort(order)))
