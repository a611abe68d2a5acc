"""SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND, where no dilated convolution has taken their place."""

from __future__ import annotations

import math
from collections.abc import Iterator

from mcucc.ir import Array, DType, Node, Shape, like
from mcucc.ir.step import Step
from mcucc.ops.core.axes import pairs, sizes
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.movement.padding import Padded, pad_steps, padded, zero_of
from mcucc.ops.movement.rearranging import interleaved
from mcucc.ops.movement.strided import View, move
from mcucc.targets.target import Target
from mcucc.util.errors import require


def _blocks(node: Node) -> Shape:
    source, blocks = node.inputs[0], sizes(node.inputs[1], "block shape")
    require(len(blocks) < source.rank and 0 not in blocks, f"{source} has no blocks of {list(blocks[:8])}")
    return blocks


def _margins(node: Node) -> list[tuple[int, int]]:
    """Returns the padding or the cropping before and after every axis."""
    count = len(_blocks(node))
    return [(0, 0), *pairs(node.inputs[2], "margins", count), *[(0, 0)] * (node.inputs[0].rank - count - 1)]


def _padding(node: Node) -> list[Padded]:
    return [Padded(size, *pair) for size, pair in zip(node.inputs[0].shape, _margins(node), strict=True)]


def _batched_shape(node: Node) -> Shape:
    blocks, (batches, *rest) = _blocks(node), (axis.total for axis in _padding(node))
    counts, remainders = zip(*map(divmod, rest, blocks), strict=True) if blocks else ((), ())
    require(not any(remainders), f"once padded, {node.inputs[0]} has no whole blocks of {list(blocks)}")
    return (batches * math.prod(blocks), *counts, *rest[len(blocks) :])


def _to_batches(node: Node) -> View:
    blocks, end = _blocks(node), 2 * len(_blocks(node)) + 1
    split = (node.inputs[0].shape[0], *interleaved(node.output.shape[1 : len(blocks) + 1], blocks), -1)
    order = (*range(2, end, 2), 0, *range(1, end, 2), end)
    return lambda array: array.reshape(split).transpose(order) if array.size else array


def _lower_to_batches(node: Node, target: Target) -> Iterator[Step]:
    source, axes = node.inputs[0], _padding(node)
    if source.size != node.output.size:
        source = like(source, tuple(axis.total for axis in axes))
        yield from pad_steps(node.inputs[0], axes, zero_of(node.output), source)
    yield from move(source, _to_batches(node), node.output)


def _uncropped_shape(node: Node) -> Shape:
    blocks, (batches, *rest) = _blocks(node), node.inputs[0].shape
    require(batches % math.prod(blocks) == 0, f"the batches of {node.inputs[0]} make no whole blocks of {list(blocks)}")
    spread = (size * block for size, block in zip(rest, blocks, strict=False))
    return (batches // math.prod(blocks), *spread, *rest[len(blocks) :])


def _spatial_shape(node: Node) -> Shape:
    return tuple(size - sum(crops) for size, crops in zip(_uncropped_shape(node), _margins(node), strict=True))


def _to_space(node: Node) -> View:
    blocks, count = _blocks(node), len(_blocks(node))
    split = (*blocks, node.output.shape[0], *node.inputs[0].shape[1 : count + 1], -1)
    order = (count, *interleaved(range(count + 1, 2 * count + 1), range(count)), 2 * count + 1)
    return lambda array: array.reshape(split).transpose(order) if array.size else array


def _crop(node: Node) -> View:
    index = tuple(slice(at, at + size) for (at, _), size in zip(_margins(node), node.output.shape, strict=True))
    return lambda array: array[index]


def _fold_to_space(node: Node) -> Array:
    return _crop(node)(_to_space(node)(node.inputs[0].value).reshape(_uncropped_shape(node)))


def _lower_to_space(node: Node, target: Target) -> Iterator[Step]:
    source, output = node.inputs[0], node.output
    whole = output if source.size == output.size else like(output, _uncropped_shape(node))
    yield from move(source, _to_space(node), whole)
    if whole is not output:
        yield from move(whole, _crop(node), output)


register(
    Operator(
        name="SPACE_TO_BATCH_ND",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        inputs=3,
        constants=(1, 2),
        output_scale=OutputScale.SAME,
        difference="TFLM pads with a value that it never sets. mcucc pads with the zero point",
        shape=_batched_shape,
        fold=lambda node: _to_batches(node)(padded(node.inputs[0].value, _padding(node), zero_of(node.output))),
        lower=_lower_to_batches,
    ),
    Operator(
        name="BATCH_TO_SPACE_ND",
        types=ANY_TYPE,
        unportable_types=(DType.INT16,),
        inputs=3,
        constants=(1, 2),
        output_scale=OutputScale.SAME,
        shape=_spatial_shape,
        fold=_fold_to_space,
        lower=_lower_to_space,
    ),
)
