"""Operators that reorder or repeat a tensor's elements."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

import numpy as np

from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import BlockOptions
from mcucc.ops.core.axes import axis_of, integers, sizes
from mcucc.ops.core.operator import register
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.common import broadcast_shape
from mcucc.ops.movement.strided import View, view_operator
from mcucc.util.errors import require


def interleaved(*shapes: Iterable[int]) -> Shape:
    return tuple(chain.from_iterable(zip(*shapes, strict=True)))


def _transpose(node: Node) -> list[View]:
    rank = node.inputs[0].rank
    order = [axis_of(axis, rank) for axis in integers(node.inputs[1], "permutation", rank)]
    require(len(set(order)) == rank, f"its permutation {order} repeats an axis")
    return [lambda array: array.transpose(order)]


def _reverse(node: Node) -> list[View]:
    rank = node.inputs[0].rank
    axes = {axis_of(axis, rank) for axis in integers(node.inputs[1], "axes")}
    return [lambda array: array[(*(slice(None, None, -1 if axis in axes else 1) for axis in range(rank)), ...)]]


def _tiled_shape(node: Node) -> Shape:
    source = node.inputs[0]
    multiples = sizes(node.inputs[1], "multiples", source.rank)
    return tuple(size * times for size, times in zip(source.shape, multiples, strict=True))


def _tile(node: Node) -> list[View]:
    shape = node.inputs[0].shape
    multiples = sizes(node.inputs[1], "multiples") if node.output.size else (0,) * len(shape)
    spaced, tiled = interleaved((1,) * len(shape), shape), interleaved(multiples, shape)
    return [lambda array: np.broadcast_to(array.reshape(spaced), tiled)]


def _broadcast_shape(node: Node) -> Shape:
    source, shape = node.inputs[0], sizes(node.inputs[1], "shape")
    require(broadcast_shape(source.shape, shape) == shape, f"{source} cannot be broadcast to {list(shape)}")
    return shape


def _blocks_shape(node: Node) -> Shape:
    source, block = node.inputs[0], node.options_as(BlockOptions).block_size
    require(source.rank == 4, f"input {source} must have four dimensions")
    batches, height, width, depth = source.shape
    if node.op == "SPACE_TO_DEPTH":
        require(block > 0 and height % block == width % block == 0, f"{source} has no whole blocks of {block}")
        return batches, height // block, width // block, depth * block**2
    require(block > 0 and depth % block**2 == 0, f"the channels of {source} make no whole blocks of {block}")
    return batches, height * block, width * block, depth // block**2


def _blocks(node: Node) -> list[View]:
    (batches, height, width, depth), block = node.inputs[0].shape, node.options_as(BlockOptions).block_size
    if not node.output.size:
        return [lambda array: array]
    if node.op == "SPACE_TO_DEPTH":
        split = batches, height // block, block, width // block, block, depth
    else:
        split = batches, height, width, block, block, depth // block**2
    return [lambda array: array.reshape(split).swapaxes(2, 3)]


register(
    view_operator("TRANSPOSE", _transpose, inputs=2, constants=(1,)),
    view_operator("REVERSE_V2", _reverse, inputs=2, constants=(1,)),
    view_operator("TILE", _tile, inputs=2, constants=(1,), kind=Kind.REPEAT, shape=_tiled_shape),
    view_operator(
        "BROADCAST_TO",
        lambda node: [lambda array: np.broadcast_to(array, node.output.shape)],
        inputs=2,
        constants=(1,),
        kind=Kind.REPEAT,
        shape=_broadcast_shape,
    ),
    view_operator("SPACE_TO_DEPTH", _blocks, shape=_blocks_shape, unportable_types=(DType.INT16,)),
    view_operator("DEPTH_TO_SPACE", _blocks, shape=_blocks_shape, unportable_types=(DType.INT16,)),
)
