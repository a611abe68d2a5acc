"""A convolution or a dense layer seen as matrices: its weights times patches of its input, in groups of channels."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc.ir import Array, Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.ops.nn.sliding import axes, margins_of
from mcucc.quantize.forms import weights_of

CHUNK_VALUES = 1 << 20


def has_patches(node: Node) -> bool:
    return OPERATORS[node.op].kind in (Kind.CONVOLUTION, Kind.DENSE) and weights_of(node) is not None


def channel_axis(node: Node) -> int:
    layout = OPERATORS[node.op].weights
    assert layout
    return layout.channel_axis(node)


def group_count(node: Node) -> int:
    if OPERATORS[node.op].kind is not Kind.CONVOLUTION:
        return 1
    # A depthwise layer has its filters along the last axis, and each reads one channel.
    return main_input(node).shape[-1] // (1 if channel_axis(node) == 3 else node.inputs[1].shape[3])


def as_matrices(node: Node, weights: Array) -> Array:
    """Gives [groups, output channels in a group, values in a patch]."""
    filters = np.moveaxis(weights, channel_axis(node), 0)
    return filters.reshape(group_count(node), len(filters) // group_count(node), -1)


def as_weights(node: Node, matrices: Array, weights: Tensor) -> Array:
    """The inverse of `as_matrices`."""
    shape = np.moveaxis(weights.value, channel_axis(node), 0).shape
    return np.ascontiguousarray(np.moveaxis(matrices.reshape(shape), 0, channel_axis(node)))


def is_padded(node: Node) -> bool:
    is_convolution = OPERATORS[node.op].kind is Kind.CONVOLUTION
    return is_convolution and any(axis.is_padded for axis in axes(node, *node.inputs[1].shape[1:3]))


def patches(node: Node, inputs: Array, most: int) -> Iterator[Array]:
    """Yields chunks of [groups, patches, values in a patch] for samples of a layer's input.

    If there are more than `most` patches, it picks that many, and the same ones at each call.
    """
    weights, groups = node.inputs[1], group_count(node)
    if OPERATORS[node.op].kind is Kind.DENSE:
        windows = inputs.reshape(-1, 1, 1, 1, 1, weights.shape[1])
    else:
        rows, columns = axes(node, *weights.shape[1:3])
        images = np.pad(inputs.reshape(-1, *inputs.shape[2:]), ((0, 0), margins_of(rows), margins_of(columns), (0, 0)))
        spans = [(axis.kernel - 1) * axis.dilation + 1 for axis in (rows, columns)]
        windows = np.moveaxis(np.lib.stride_tricks.sliding_window_view(images, tuple(spans), axis=(1, 2)), 3, -1)
        windows = windows[:, :: rows.stride, :: columns.stride, :: rows.dilation, :: columns.dilation]
    total, size = int(np.prod(windows.shape[:3])), windows[0, 0, 0].size
    places = np.sort(np.random.default_rng(0).choice(total, most, replace=False)) if total > most else np.arange(total)
    for chunk in np.array_split(places, min(1 + len(places) * size // CHUNK_VALUES, len(places))):
        values = windows[np.unravel_index(chunk, windows.shape[:3])]
        by_group = values.reshape(len(chunk), -1, groups, windows.shape[-1] // groups).transpose(2, 0, 1, 3)
        yield by_group.reshape(groups, len(chunk), -1)
