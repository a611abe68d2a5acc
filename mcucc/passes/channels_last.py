"""Makes a model take and give images with their channels last, where the file has them first.

An input or output has its channels first if its axis 1 is the axis that a convolution or a pool treats as channels.
Such a tensor gets a TRANSPOSE, which the rewrites then cancel against the one that the layer already had.
"""

from __future__ import annotations

import math
from dataclasses import replace

from mcucc.ir import Graph, Node, Origin, Shape, Tensor, like
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import transpose, transpose_order
from mcucc.passes.rewrites.rules import matches

_ON_IMAGES = (Kind.CONVOLUTION, Kind.OTHER_CONVOLUTION, Kind.POOL, Kind.RESIZE, "DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
_KEEPING_AXES = (Kind.PAD, "MIRROR_PAD", Kind.SLICE, Kind.REPEAT, Kind.REDUCTION, Kind.VECTOR)


def move_channels_last(graph: Graph) -> list[str]:
    """Changes the inputs and outputs of a resolved graph, and returns a note that says which."""
    axes = _channel_axes(graph)
    changes = []
    for role, tensors in (("input", graph.inputs), ("output", graph.outputs)):
        for position, tensor in enumerate(tensors):
            if tensor.rank < 3 or axes.get(tensor) != 1 or tensor.is_per_channel:
                continue
            to_last, to_first = (0, *range(2, tensor.rank), 1), (0, tensor.rank - 1, *range(1, tensor.rank - 1))
            moved = replace(like(tensor, tuple(tensor.shape[axis] for axis in to_last)), file_axes=to_first)
            tensors[position], origins = moved, (Origin(role.upper(), position),)
            if role == "input":
                graph.nodes.insert(0, transpose(moved, to_first, tensor, origins))
            else:
                graph.nodes.append(transpose(tensor, to_last, moved, origins))
            changes.append(f"{role} {position} is {moved} in place of {tensor}")
    if not changes:
        return ["--channels-last changes nothing: no input or output has the channels of a convolution as its axis 1."]
    return [f"With --channels-last, {', '.join(changes)}."]


def _channel_axes(graph: Graph) -> dict[Tensor, int]:
    """Returns the axis of channels of each tensor that leads to a layer on images, or comes from one."""
    axes: dict[Tensor, int] = {}
    for node in reversed(graph.nodes):
        if matches(node, *_ON_IMAGES):
            axes[main_input(node)], axes[node.output] = main_input(node).rank - 1, node.output.rank - 1
        for output in filter(axes.__contains__, node.outputs):
            for source in _sources(node):
                _follow(node, output, source, axes)
    for node in graph.nodes:
        for source in filter(axes.__contains__, _sources(node)):
            for output in node.outputs:
                _follow(node, source, output, axes)
    return axes


def _sources(node: Node) -> list[Tensor]:
    """Returns the inputs whose axes can be followed to the node's outputs."""
    if matches(node, Kind.ELEMENTWISE, "CONCATENATION"):
        return [tensor for tensor in node.inputs if not tensor.is_constant]
    is_followed = matches(node, *_KEEPING_AXES, "TRANSPOSE")
    return [main_input(node)] if is_followed or OPERATORS[node.op].is_copy(node) else []


def _follow(node: Node, known: Tensor, other: Tensor, axes: dict[Tensor, int]) -> None:
    """Gives `other`, on the far side of the node, the axis that corresponds to the channels of `known`."""
    axis: int | None = axes[known]
    if node.op == "TRANSPOSE":
        order = transpose_order(node)
        axis = order[axes[known]] if known is node.output else order.index(axes[known])
    elif OPERATORS[node.op].is_copy(node) and known.shape != other.shape:
        axis = _axis_after_reshape(known.shape, axes[known], other.shape)
    elif known.rank != other.rank:
        axis = None
    if axis is not None:
        axes.setdefault(other, axis)


def _axis_after_reshape(shape: Shape, axis: int, other: Shape) -> int | None:
    if shape[axis] == 1:  # Converters move a single channel with a RESHAPE, since the bytes stay as they are.
        return next((each for each in (len(other) - 1, 1) if len(other) > 1 and other[each] == 1), None)
    outer = math.prod(shape[:axis])
    return next((at for at, size in enumerate(other) if (size, math.prod(other[:at])) == (shape[axis], outer)), None)
