"""Cancels and merges TRANSPOSE, which exports from PyTorch put around every layer.

A TRANSPOSE sinks below the operators that do not mind the order of the axes, until it meets its inverse, a reduction or
the weights of a fully connected layer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcucc.ir import Node, Origin, Shape, Tensor, like
from mcucc.ir.options import (
    ConcatenationOptions,
    FullyConnectedOptions,
    GatherOptions,
    ReductionOptions,
    StridedSliceOptions,
)
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.ops.core.walks import Loop, dense_strides, loops
from mcucc.passes.editing import (
    int32_constant,
    keeps_values,
    merged_origins,
    outputs_for,
    reshape,
    transpose,
    transpose_order,
    with_data,
    with_tensors,
)
from mcucc.passes.rewrites.rules import Links, Replacement, matches, rule
from mcucc.util import limits

_SINKING = (Kind.ELEMENTWISE, Kind.PAD, "CONCATENATION")
_ABSORBING = (*_SINKING, Kind.SLICE, Kind.REDUCTION, "TRANSPOSE")


@rule("TRANSPOSE")
def merge_transposes(node: Node, links: Links) -> Replacement:
    first = links.producer(node.inputs[0], "TRANSPOSE")
    if first is None:
        return None
    both = [transpose_order(first)[axis] for axis in transpose_order(node)]
    return [transpose(first.inputs[0], both, node.output, merged_origins(first, node))]


@rule("TRANSPOSE")
def merge_across_reshape(node: Node, links: Links) -> Replacement:
    """Merges two TRANSPOSEs that have a RESHAPE between them, as a channel shuffle does."""
    first = links.sole_producer(links.before_reshape(node.inputs[0]), "TRANSPOSE")
    axes = _source_loops(first, node.inputs[0].shape) if first else None
    if not (first and axes):
        return None
    pieces = [Loop(1, (node.output.size,)), *(piece for axis in transpose_order(node) for piece in axes[axis])]
    if len(pieces) > limits.MAX_RANK:
        return None
    fine = like(first.inputs[0], tuple(piece.size for piece in pieces))
    origins = merged_origins(first, node)
    return [*_transpose_for_loops(first.inputs[0], pieces, fine, origins), reshape(fine, node.output, origins)]


@rule("RESHAPE")
def sink_below_reshape(node: Node, links: Links) -> Replacement:
    """Moves a TRANSPOSE below a RESHAPE that joins only axes which were neighbours before the TRANSPOSE too."""
    first = links.sole_producer(node.inputs[0], "TRANSPOSE")
    axes = _source_loops(first, node.output.shape) if first and keeps_values(first) else None
    if not (first and axes) or any(len(pieces) > 1 for pieces in axes):
        return None
    whole = [pieces[0] if pieces else Loop(1, (node.output.size,)) for pieces in axes]
    return _transpose_for_loops(first.inputs[0], whole, node.output, merged_origins(first, node))


def _source_loops(node: Node, shape: Shape) -> list[list[Loop]] | None:
    """For each axis of a TRANSPOSE's output in this shape, the loops over the source that it is made of."""
    strides = dense_strides(node.inputs[0].shape)
    runs = loops(node.output.shape, [strides[axis] for axis in transpose_order(node)])
    axes: list[list[Loop]] = []
    for size in reversed(shape):
        axes.insert(0, [])
        while size > 1:
            run = runs.pop()
            taken = min(size, run.size)
            if max(size, run.size) % taken:
                return None
            if taken < run.size:
                runs.append(Loop(run.size // taken, (run.strides[0] * taken,)))
            axes[0].insert(0, Loop(taken, run.strides))
            size //= taken
    return axes


def _transpose_for_loops(source: Tensor, axes: list[Loop], target: Tensor, origins: tuple[Origin, ...]) -> list[Node]:
    """A RESHAPE and a TRANSPOSE, after which the target's axes go through the source in these loops."""
    order = np.argsort(sorted(range(len(axes)), key=lambda axis: -axes[axis].strides[0])).tolist()
    plain = like(source, _shape_before(target.shape, order))
    return [reshape(source, plain, origins), transpose(plain, order, target, origins)]


@rule(*_SINKING)
def sink_transposes(node: Node, links: Links) -> Replacement:
    count = 1 if matches(node, Kind.PAD) else len(node.inputs)
    values, rest = node.inputs[:count], node.inputs[count:]
    firsts = [_sinkable(tensor, links) for tensor in values if not tensor.is_constant]
    if not firsts or firsts[0] is None or not all(tensor.is_constant for tensor in rest):
        return None
    order = transpose_order(firsts[0])
    if len(order) != node.output.rank or any(first is None or transpose_order(first) != order for first in firsts):
        return None
    if any(tensor.is_per_channel for tensor in (*values, node.output)):
        return None
    grows = node.output.nbytes > sum(tensor.nbytes for tensor in values)
    if grows and not links.is_only_read_by(node.output, ("RESHAPE", *_ABSORBING)):
        return None
    sources = {first.output: first.inputs[0] for first in firsts if first}
    inputs = [sources.get(tensor) or _constant_before(tensor, order) for tensor in values]
    if rest:
        inputs += [int32_constant(rest[0].value.reshape(-1, 2)[np.argsort(order)]), *rest[1:]]
    options = node.options
    if isinstance(options, ConcatenationOptions):
        options = replace(options, axis=order[options.axis])
    plain = like(node.output, _shape_before(node.output.shape, order))
    return [
        with_tensors(node, inputs, plain, options=options),
        transpose(plain, order, node.output, firsts[0].origins),
    ]


@rule(Kind.SLICE)
def cut_before_transpose(node: Node, links: Links) -> Replacement:
    whole = main_input(node)
    first = _sinkable(whole, links)
    if not (first and keeps_values(node) and all(each is whole or each.is_constant for each in node.inputs)):
        return None
    if node.op == "GATHER" and (node.inputs[1].size > 1 or node.options_as(GatherOptions).batch_dims):
        return None
    order, nodes = transpose_order(first), []
    taken = [outputs_for(node, np.broadcast_to(each, whole.shape)) for each in np.indices(whole.shape, sparse=True)]
    for output, *positions in zip(node.outputs, *taken, strict=True):
        if any(each.flat[0] > each.flat[-1] for each in positions):
            return None
        kept = [np.unique(each) for each in positions]
        bounds = np.array([(each[0], each[-1] + 1, np.ptp(each[:2]) or 1) for each in kept])[np.argsort(order)]
        box = like(output, tuple(map(len, kept)))
        plain = like(output, _shape_before(box.shape, order))
        nodes += [
            Node(
                "STRIDED_SLICE",
                [first.inputs[0], *map(int32_constant, bounds.T)],
                [plain],
                StridedSliceOptions(),
                node.origins,
            ),
            transpose(plain, order, box, first.origins),
            reshape(box, output, node.origins),
        ]
    return nodes


@rule(Kind.REDUCTION)
def reduce_before_transpose(node: Node, links: Links) -> Replacement:
    first = _sinkable(node.inputs[0], links)
    if first is None or not node.inputs[1].is_constant:
        return None
    source, order = first.inputs[0], transpose_order(first)
    reduced = sorted({order[axis] for axis in node.inputs[1].value.ravel().tolist()})
    kept = like(node.output, tuple(1 if axis in reduced else size for axis, size in enumerate(source.shape)))
    ordered = like(kept, tuple(kept.shape[axis] for axis in order))
    return [
        with_tensors(node, [source, int32_constant(reduced)], kept, options=ReductionOptions(keeps_dims=True)),
        transpose(kept, order, ordered, first.origins),
        reshape(ordered, node.output, node.origins),
    ]


@rule("FULLY_CONNECTED")
def transpose_weights_instead(node: Node, links: Links) -> Replacement:
    """Removes a TRANSPOSE that stays within each input vector, by reordering the weights' columns."""
    first, weights = links.sole_producer(links.before_reshape(node.inputs[0]), "TRANSPOSE"), node.inputs[1]
    if (
        not (first and keeps_values(first) and weights.is_constant)
        or node.options_as(FullyConnectedOptions).weights_format != "DEFAULT"
    ):
        return None
    source, order = first.inputs[0], transpose_order(first)
    outer = next((axis for axis, came_from in enumerate(order) if axis != came_from), 0)
    inner = first.output.shape[outer:]
    if weights.shape[1] % np.prod(inner):
        return None
    undo = np.argsort([0, *(axis - outer + 1 for axis in order[outer:])])
    data = weights.value.reshape(-1, *inner).transpose(undo).reshape(weights.shape)
    vectors = like(node.inputs[0])
    inputs = [vectors, with_data(weights, data), *node.inputs[2:]]
    return [reshape(source, vectors, first.origins), with_tensors(node, inputs, node.output, first)]


def _sinkable(tensor: Tensor, links: Links) -> Node | None:
    node = links.producer(tensor, "TRANSPOSE")
    return node if node and keeps_values(node) and links.is_only_read_by(tensor, _ABSORBING) else None


def _shape_before(shape: Shape, order: Sequence[int]) -> Shape:
    """Returns the shape that a TRANSPOSE in this order turns into this one."""
    return tuple(shape[order.index(axis)] for axis in range(len(order)))


def _constant_before(tensor: Tensor, order: Sequence[int]) -> Tensor:
    aligned = tensor.value.reshape((1,) * (len(order) - tensor.rank) + tensor.shape)
    return with_data(tensor, aligned.transpose(np.argsort(order)))
