"""Recognises the special forms of a layer that a simpler kernel can serve, and converts layers to them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array
from mcucc.kernels.common.layers import Axis, Convolution, Depthwise, Spatial
from mcucc.util.integers import ceil_div


def is_global(layer: Spatial) -> bool:
    """Whether it has one window, which covers the whole input."""
    axes = layer.rows, layer.columns
    return layer.batches == 1 and all(axis.output == 1 and axis.kernel - axis.padding >= axis.input for axis in axes)


def inner_outputs(axis: Axis) -> range:
    """The positions whose windows reach no padding."""
    first = ceil_div(axis.padding, axis.stride)
    return range(first, min(axis.output, (axis.input + axis.padding - axis.span) // axis.stride + 1))


def channel_groups(layer: Spatial, size: int) -> Array:
    """The output channels in groups of this size. The last group is filled up with the first channels."""
    return np.resize(np.arange(layer.output_channels), (ceil_div(layer.output_channels, size), size))


def as_convolution(layer: Depthwise) -> Convolution:
    """Gives each filter weights of 0 for the input channels that it does not read. That pays if they are very few."""
    filters = np.arange(layer.output_channels)
    weights = np.zeros((layer.output_channels, *layer.weights.shape[1:3], layer.input_channels), layer.weights.dtype)
    channels_read = filters * layer.input_channels // layer.output_channels
    weights[filters, :, :, channels_read] = layer.weights[0].transpose(2, 0, 1)
    return Convolution(**{**vars(layer), "weights": weights})


def is_fully_connected(layer: Convolution) -> bool:
    """Whether it has a single window, which is just the whole input."""
    axes = layer.rows, layer.columns
    return all(axis.output == 1 and axis.kernel == axis.span == axis.input and not axis.padding for axis in axes)


def flattened(layer: Convolution) -> Convolution:
    """Turns the window of a fully connected layer into one long pixel. Other layers stay as they are."""
    if not is_fully_connected(layer):
        return layer
    weights = layer.filters[:, None, None]
    return replace(layer, rows=Axis(1, 1), columns=Axis(1, 1), input_channels=weights.shape[-1], weights=weights)
