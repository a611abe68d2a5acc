"""Gives the channels of each activation a like range, so that one scale suits them all.

The gains go into the weights on both sides, so the float model computes the same as before, and is no slower.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mcucc.ir import Array, Graph, Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Gain, Kind
from mcucc.quantize.channels import FIXED, ZERO, Channels, scales_by_constant, trace_channels
from mcucc.quantize.forms import bias_of, is_real, varying_inputs, with_parameters
from mcucc.quantize.input_scaling import leading_nodes, scaling_nodes, shrunk
from mcucc.quantize.matrices import as_matrices, as_weights
from mcucc.quantize.recording import Recording, View
from mcucc.quantize.substitutes import real_constant

PEAK_POWER = 6
"""A channel's peak is this power mean of its peaks in the samples. The very largest would depend too much on chance."""

LEAST_PEAK = 1.0
"""A channel's peak counts as at least this multiple of the spread that its weights and inputs suggest.

A channel that the samples hardly woke would otherwise get a huge gain, and be clipped when other data wakes it.
"""

MOST_BIAS, MOST_GAIN = 64, 1e6
"""A gain leaves a channel's bias within this multiple of its range, and is itself at most the second number.

Training leaves dead channels with weights near 1e-30. Their gain would make the bias too large for any scale.
"""


def equalize(
    graph: Graph, nodes: Collection[Node], values: Recording, balance: float, *, scales_inputs: bool
) -> tuple[Graph, Recording]:
    """Returns an equivalent graph with the same activation tensors, and their values in it.

    With a `balance` of 0 all channels get the same peak. With 0.5, those that matter less to the next layer get a lower
    one, which keeps that layer's weights more even. With `scales_inputs`, new leading nodes equalise the inputs too.
    """
    free_inputs = _scaled_inputs(graph) if scales_inputs else []
    channels = trace_channels(graph, nodes, free_inputs)
    offsets = _offsets(channels, free_inputs, values)
    gains = _gains(channels, offsets, values, balance)
    views = {
        tensor: View(tensor, offsets[numbers].astype(np.float32), gains[numbers].astype(np.float32))
        for tensor, numbers in ((tensor, shrunk(numbers)) for tensor, numbers in channels.numbers.items())
    }
    rescaled = [_rescaled(node, channels, offsets, gains) if node in nodes else node for node in graph.nodes]
    for tensor in free_inputs:
        scaled = Tensor(f"{tensor.name}, equalised", tensor.dtype, tensor.shape)
        views[scaled] = view = views.pop(tensor)
        at = next(at for at, node in enumerate(rescaled) if tensor in node.inputs)
        rescaled = [replace(node, inputs=[scaled if t is tensor else t for t in node.inputs]) for node in rescaled]
        offset, gain = (np.broadcast_to(each, tensor.shape) for each in (view.offset, view.gain))
        rescaled[at:at] = scaling_nodes(tensor, scaled, offset, gain, rescaled[at].origins)
    return replace(graph, nodes=rescaled), replace(values, views=views)


def can_even_inputs(graph: Graph, nodes: Collection[Node]) -> bool:
    """Whether an input has several channels that can get gains of their own."""
    inputs = _scaled_inputs(graph)
    numbers = trace_channels(graph, nodes, inputs).numbers
    return any(np.ptp(numbers[tensor]) for tensor in inputs)


def _scaled_inputs(graph: Graph) -> list[Tensor]:
    """The real inputs, after whatever scaling the model gives them itself."""
    leading = leading_nodes(graph)
    read = {tensor for node in graph.nodes if node not in leading for tensor in node.inputs}
    candidates = [*graph.inputs, *(node.output for node in graph.nodes if node in leading)]
    return [tensor for tensor in candidates if is_real(tensor) and tensor in read and tensor.size]


def _sample_peaks(values: Array, numbers: Array) -> Array:
    """The greatest of each sample's values along the axes where the channel stays the same."""
    axes = tuple(1 + axis for axis, size in enumerate(numbers.shape) if size == 1)
    return np.asarray(np.nan_to_num(values.max(axis=axes, keepdims=True), posinf=0, neginf=0), np.float64)


def _greatest(count: int, numbers: Array, values: Array, start: float = 0) -> Array:
    result = np.full(count, start, np.float64)
    np.maximum.at(result, numbers.ravel(), np.broadcast_to(values, numbers.shape).ravel().astype(np.float64))
    return result


def _offsets(channels: Channels, inputs: list[Tensor], values: Recording) -> Array:
    """Centres the channels that can be shifted."""
    offsets = np.zeros(channels.count)
    for tensor in inputs:
        numbers, recorded = channels.numbers[tensor], values[tensor]
        below, above = (_greatest(channels.count, numbers, each.max(axis=0), -np.inf) for each in (-recorded, recorded))
        shifted = numbers[channels.can_shift[numbers]]
        offsets[shifted] = (below[shifted] - above[shifted]) / 2
    return offsets


def _gains(channels: Channels, offsets: Array, values: Recording, balance: float) -> Array:
    count = channels.count
    peaks, tensor_peaks, largest = np.zeros(count), np.zeros(count), {}
    for tensor, numbers in ((tensor, shrunk(numbers)) for tensor, numbers in channels.numbers.items()):
        sizes = _sample_peaks(np.abs(values[tensor] + offsets[numbers].astype(np.float32)), numbers)
        typical, largest[tensor] = (sizes**PEAK_POWER).mean(axis=0) ** (1 / PEAK_POWER), sizes.max(axis=0)
        peaks = np.maximum(peaks, _greatest(count, numbers, typical))
        tensor_peaks[numbers] = np.maximum(tensor_peaks[numbers], typical.max())

    spreads = {layer: _spreads(layer, values[main_input(layer)], len(read)) for layer, read in channels.columns.items()}
    for layer in (layer for layer in channels.columns if layer.output in channels.numbers):
        bias = bias_of(layer)
        least = np.maximum(LEAST_PEAK * spreads[layer], np.abs(bias.value.ravel()) / MOST_BIAS if bias else 0)
        peaks = np.maximum(peaks, _greatest(count, _own_numbers(layer, channels), least))
    shares = np.zeros(count)
    for layer, read in channels.columns.items():
        matters = _column_sizes(layer, spreads[layer], len(read)) * peaks[read]
        shares = np.maximum(shares, _greatest(count, read, matters / max(matters.max(), 1e-30)))
    targets = tensor_peaks * np.where(shares > 0, shares, 1) ** balance
    gains = np.divide(targets, peaks, out=np.ones(count), where=(peaks > 0) & (targets > 0)).clip(None, MOST_GAIN)

    for layer in channels.columns:
        if fused_activation(layer) == "RELU6" and layer.output in channels.numbers:
            # The limit does not move with the gain. So a channel must stay clear of it, or else keep a gain of 1.
            own = _greatest(count, channels.numbers[layer.output], largest[layer.output])
            gains = np.where(own < 4.5, np.minimum(gains, 4.5 / own.clip(1e-30)), 1)
    gains[[ZERO, FIXED]] = 1
    return gains


def _own_numbers(layer: Node, channels: Channels) -> Array:
    return np.asarray(channels.numbers[layer.output].reshape(-1, layer.output.shape[-1])[0])


def _by_input_channel(layer: Node, channels: int) -> Array:
    """The weights as [groups, output channels in a group, taps, input channels in a group]."""
    matrices = as_matrices(layer, layer.inputs[1].value).astype(np.float64)
    return matrices.reshape(*matrices.shape[:2], -1, channels // len(matrices))


def _spreads(layer: Node, inputs: Array, channels: int) -> Array:
    """The standard deviation that each output channel would have if the inputs were independent."""
    weights = _by_input_channel(layer, channels)
    variances = inputs.reshape(-1, channels).var(axis=0).reshape(len(weights), 1, 1, -1)
    return np.asarray(np.sqrt((weights**2 * variances).sum(axis=(2, 3))).ravel())


def _column_sizes(layer: Node, spreads: Array, channels: int) -> Array:
    """How strongly a layer weighs each input channel. If each filter reads only one, there is nothing to even out."""
    weights = _by_input_channel(layer, channels)
    if weights.shape[3] == 1:
        return np.zeros(channels)
    relative = weights / np.where(spreads > 0, spreads, np.inf).reshape(*weights.shape[:2], 1, 1)
    return np.asarray(np.sqrt((relative**2).sum(axis=(1, 2))).ravel())


def _rescaled(node: Node, channels: Channels, offsets: Array, gains: Array) -> Node:
    if node in channels.columns:
        return _rescaled_layer(node, channels, offsets, gains)
    operator = OPERATORS[node.op]
    if operator.kind is not Kind.ELEMENTWISE or node.output not in channels.numbers:
        return node
    factor = gains[channels.numbers[node.output]]
    if scales_by_constant(node):
        factor = factor / gains[channels.numbers.get(varying_inputs(node)[0], FIXED)]
    elif operator.gain is Gain.FIRST:
        return node
    inputs = [
        real_constant(shrunk(each.value * factor), each.name) if each.is_constant else each for each in node.inputs
    ]
    return replace(node, inputs=inputs)


def _rescaled_layer(layer: Node, channels: Channels, offsets: Array, gains: Array) -> Node:
    read, old_weights, old_bias = channels.columns[layer], layer.inputs[1], bias_of(layer)
    weights = _by_input_channel(layer, len(read))
    own = gains[_own_numbers(layer, channels)] if layer.output in channels.numbers else np.ones(layer.output.shape[-1])
    shift = (weights * offsets[read].reshape(len(weights), 1, 1, -1)).sum(axis=(2, 3)).ravel()
    weights = weights / gains[read].reshape(len(weights), 1, 1, -1) * own.reshape(*weights.shape[:2], 1, 1)
    bias = real_constant(
        ((old_bias.value.ravel() if old_bias else 0) - shift) * own, old_bias.name if old_bias else "bias"
    )
    new_weights = real_constant(as_weights(layer, weights, old_weights), old_weights.name)
    return replace(layer, inputs=with_parameters(layer, new_weights, bias))
