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
from mcucc.ops.core.axes import with_size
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

_SINKING = (Kind.ELEMENTWISE, Kind.PAD, "MIRROR_PAD", "CONCATENATION")
_REDUCING = (Kind.REDUCTION, "ARG_MAX", "ARG_MIN")
_ABSORBING = (*_SINKING, Kind.SLICE, *_REDUCING, "TRANSPOSE")


@rule("TRANSPOSE")
def merge_transposes(node: Node, links: Links) -> Replacement:
    first = links.producer(node.inputs[0], "TRANSPOSE")
    if first is None:
        return None
    both = [transpose_order(first)[axis] for axis in transpose_order(node)]
    return [transpose(first.inputs[0], both, node.output, merged_origins(first, node))]


@rule("TRANSPOSE")
def share_transpose(node: Node, links: Links) -> Replacement:
    """Uses the result of an earlier TRANSPOSE of the same tensor in the same order."""
    for other in links.readers(node.inputs[0]):
        if other.op == "TRANSPOSE" and other in links.finished and transpose_order(other) == transpose_order(node):
            return [reshape(other.output, node.output, node.origins)]
    return None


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
    """Moves the TRANSPOSE of an operand below the node. Every operand gets its inverse, which mostly cancels."""
    count = len(node.inputs) if matches(node, Kind.ELEMENTWISE, "CONCATENATION") else 1
    values, rest = node.inputs[:count], node.inputs[count:]
    firsts = (_sinkable(tensor, node, links) for tensor in values if tensor.rank == node.output.rank)
    first = max(filter(None, firsts), key=lambda each: each.output.size, default=None)
    if not first or not all(tensor.is_constant for tensor in rest):
        return None
    if any(tensor.is_per_channel for tensor in (*values, node.output)):
        return None
    order = transpose_order(first)
    computed = [tensor for tensor in dict.fromkeys(values) if not tensor.is_constant]
    grows = node.output.nbytes > sum(tensor.nbytes for tensor in values)
    is_no_worse = all(_is_free_to_undo(tensor, order, links) for tensor in computed) and (
        not grows or links.is_only_read_by(node.output, ("RESHAPE", *_ABSORBING))
    )
    if not is_no_worse and not _is_undone_later(node, order, links):
        return None

    nodes, undone = [], {tensor: _constant_before(tensor, order) for tensor in values if tensor.is_constant}
    for tensor in computed:
        aligned = tensor if tensor.rank == len(order) else like(tensor, _with_rank(tensor.shape, len(order)))
        undone[tensor] = like(tensor, _shape_before(aligned.shape, order))
        nodes += [] if aligned is tensor else [reshape(tensor, aligned, first.origins)]
        nodes.append(transpose(aligned, np.argsort(order).tolist(), undone[tensor], first.origins))
    inputs = [undone[tensor] for tensor in values]
    if rest:
        inputs += [int32_constant(rest[0].value.reshape(-1, 2)[np.argsort(order)]), *rest[1:]]
    options = node.options
    if isinstance(options, ConcatenationOptions):
        options = replace(options, axis=order[options.axis])
    plain = like(node.output, _shape_before(node.output.shape, order))
    moved = with_tensors(node, inputs, plain, options=options)
    return [*nodes, moved, transpose(plain, order, node.output, first.origins)]


def _is_free_to_undo(tensor: Tensor, order: Sequence[int], links: Links) -> bool:
    """Whether the inverse of `order` cancels the tensor's own TRANSPOSE, or leaves its bytes where they are."""
    inverse, own = np.argsort(order).tolist(), links.producer(tensor, "TRANSPOSE")
    if own and tensor.rank == len(order):
        return _moves_nothing(own.inputs[0].shape, [transpose_order(own)[axis] for axis in inverse])
    return _moves_nothing(_with_rank(tensor.shape, len(order)), inverse)


def _is_undone_later(node: Node, order: Sequence[int], links: Links) -> bool:
    """Whether a TRANSPOSE in this order, once it is below the node, can sink on until it meets its inverse.

    Only the file's own TRANSPOSEs count. Otherwise one that had just sunk could be a reason to bring it back.
    """
    shape = node.output.shape

    def keeps_axes(each: Node) -> bool:
        return matches(each, *_SINKING, Kind.SLICE) and each.output.rank == len(order)

    return len(shape) == len(order) and any(
        later.op == "TRANSPOSE"
        and later in links.original
        and later.output.rank == len(order)
        and _moves_nothing(_shape_before(later.inputs[0].shape, order), [order[at] for at in transpose_order(later)])
        for later in links.downstream(node.output, through=keeps_axes)
    )


def _moves_nothing(shape: Shape, order: Sequence[int]) -> bool:
    moved = [axis for axis in order if shape[axis] != 1]
    return moved == sorted(moved)


def _with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


@rule(Kind.SLICE)
def cut_before_transpose(node: Node, links: Links) -> Replacement:
    whole = main_input(node)
    first = _sinkable(whole, node, links)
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


@rule(*_REDUCING)
def reduce_before_transpose(node: Node, links: Links) -> Replacement:
    first = _sinkable(node.inputs[0], node, links)
    if first is None or not node.inputs[1].is_constant:
        return None
    source, order = first.inputs[0], transpose_order(first)
    reduced = sorted({order[axis] for axis in node.inputs[1].value.ravel().tolist()})
    kept = like(node.output, tuple(1 if axis in reduced else size for axis, size in enumerate(source.shape)))
    ordered = like(kept, tuple(kept.shape[axis] for axis in order))
    inputs = [source, int32_constant(reduced)]
    if matches(node, Kind.REDUCTION):
        nodes = [with_tensors(node, inputs, kept, options=ReductionOptions(keeps_dims=True))]
    else:
        indices = like(kept, with_size(kept.shape, reduced[0]))
        nodes = [with_tensors(node, inputs, indices), reshape(indices, kept, node.origins)]
    return [
        *nodes,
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


def _sinkable(tensor: Tensor, reader: Node, links: Links) -> Node | None:
    """Returns the TRANSPOSE that writes the tensor, if all its readers can do without it, or if it cancels later."""
    node = links.producer(tensor, "TRANSPOSE")
    if not node or not keeps_values(node):
        return None
    pays = links.is_only_read_by(tensor, _ABSORBING) or _is_undone_later(reader, transpose_order(node), links)
    return node if pays else None


def _shape_before(shape: Shape, order: Sequence[int]) -> Shape:
    """Returns the shape that a TRANSPOSE in this order turns into this one."""
    return tuple(shape[order.index(axis)] for axis in range(len(order)))


def _constant_before(tensor: Tensor, order: Sequence[int]) -> Tensor:
    aligned = tensor.value.reshape(_with_rank(tensor.shape, len(order)))
    return with_data(tensor, aligned.transpose(np.argsort(order)))
