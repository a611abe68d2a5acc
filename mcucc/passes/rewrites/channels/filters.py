"""The weights of an int8 convolution or fully connected layer, in a form in which channels are easy to change."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.fixed_point import requantize
from mcucc.ops import OPERATORS
from mcucc.ops.core.ranges import Range
from mcucc.ops.core.traits import Kind
from mcucc.ops.nn.arithmetic import arithmetic_of
from mcucc.ops.nn.sliding import axes
from mcucc.passes.dead_nodes import has_effects
from mcucc.passes.editing import with_data
from mcucc.passes.rewrites.rules import matches
from mcucc.util.errors import Unsupported

_INT32_MAX = 2**31 - 1


class Filters:
    @staticmethod
    def of(node: Node) -> Filters | None:
        if not matches(node, Kind.CONVOLUTION, "FULLY_CONNECTED"):
            return None
        if node.output.dtype is not DType.INT8 or has_effects(node):
            return None
        source, weights = node.inputs[:2]
        if source.is_constant or not source.rank or not source.size or not _has_plain_channels(node):
            return None
        if weights.zero_point or not all(tensor.is_constant for tensor in node.operands[1:]):
            return None
        try:
            return Filters(node)
        except Unsupported:
            return None  # Lowering says why.

    def __init__(self, node: Node) -> None:
        source, weights, bias = node.inputs[0], node.inputs[1], node.optional(2)
        self.node = node
        layout = OPERATORS[node.op].weights
        assert layout
        self.axis = layout.channel_axis(node)
        self.is_depthwise = self.axis != 0 and source.shape[-1] > 1
        self.is_changed = False
        arithmetic = arithmetic_of(node, source, weights, bias, self.axis, float_product=node.op == "FULLY_CONNECTED")
        count = arithmetic.channels
        self.clamp = arithmetic.clamp
        self.multipliers, self.shifts = (np.resize(each, count).astype(np.int64) for each in arithmetic.scaling)
        self.scale_sources = np.arange(count)
        """The channel whose scale each one has."""
        self.bias = bias.value.astype(np.int64).ravel() if bias else np.zeros(count, np.int64)
        depth = 1 if self.axis else source.shape[-1]
        self.weights = np.moveaxis(weights.value, self.axis, 0).reshape(count, -1, depth).copy()
        """[output channels, taps, input channels], where a depthwise filter has only its own input channel."""

    def fold_constants(self, source: Range) -> Range:
        """Zeroes the weights of constant input and output channels, adjusts the bias, and returns the output range."""
        zero_point = self.node.inputs[0].zero_point
        source = source.including(zero_point) if self._reads_padding() else source
        shape = (-1, 1) if self.is_depthwise else (1, -1)
        low, high = (each.reshape(shape) - zero_point for each in (source.low, source.high))
        positive = np.maximum(self.weights, 0).sum(axis=1, dtype=np.int64)
        negative = np.minimum(self.weights, 0).sum(axis=1, dtype=np.int64)
        least = self.bias + (low * positive + high * negative).sum(axis=1)
        greatest = self.bias + (high * positive + low * negative).sum(axis=1)
        # Requantising keeps the order of the sums only as long as none wraps around.
        if (np.maximum(-least, greatest) > _INT32_MAX >> np.maximum(self.shifts, 0)).any():
            return Range.unknown(self.node.output)

        is_constant = low == high
        if (is_constant & (positive != negative)).any():
            bias = self.bias + (np.where(is_constant, low, 0) * (positive + negative)).sum(axis=1)
            if np.abs(bias).max() <= _INT32_MAX:
                self.bias, self.is_changed = bias, True
                self.weights *= ~is_constant[:, np.newaxis, :]
        result = Range(self._outputs_of(least), self._outputs_of(greatest))
        self._make_constant(result.low == result.high, least, result.low)
        return result

    def drop_unread(self, live: Array) -> Array:
        """Zeroes the weights of output channels that are not live, and returns the input channels still read."""
        zeros = np.zeros_like(self.bias)
        self._make_constant(~live, zeros, self._outputs_of(zeros))
        return np.asarray(self.weights.any(axis=(1, 2) if self.is_depthwise else (0, 1)))

    def store(self, inputs: Array | None, outputs: Array | None) -> None:
        """Gives the node its new weights, for those channels that are kept. None keeps all."""
        if not self.is_changed and inputs is None and outputs is None:
            return
        node, old = self.node, self.node.inputs[1]
        chosen = slice(None) if outputs is None else outputs
        weights = self.weights[chosen] if inputs is None or self.axis else self.weights[chosen][:, :, inputs]
        if self.axis:
            data = weights[:, :, 0].T.reshape(*old.shape[:3], -1)
        else:
            data = weights.reshape(len(weights), *old.shape[1:-1], -1)
        quantization = old.quantization
        if quantization and old.is_per_channel:
            scales = tuple(np.take(quantization.scales, self.scale_sources[chosen]).tolist())
            quantization = replace(quantization, scales=scales, zero_points=(0,) * len(scales))
        bias = Tensor.constant("bias", self.bias[chosen].astype(np.int32))
        node.inputs[1:] = with_data(old, data, quantization), bias

    def _reads_padding(self) -> bool:
        if self.node.op == "FULLY_CONNECTED":
            return False
        return any(axis.is_padded for axis in axes(self.node, *self.node.inputs[1].shape[1:3]))

    def _outputs_of(self, sums: Array, channel: int | slice = slice(None)) -> Array:
        scaled = requantize(sums, self.multipliers[channel], self.shifts[channel])
        low, high = self.clamp
        return np.asarray(np.clip(scaled + self.node.output.zero_point, int(low), int(high)))

    def _make_constant(self, channels: Array, sums: Array, values: Array) -> None:
        """Makes each of these `channels` give its constant from `values`. With their own scales, `sums` give those.

        A filter that training has driven to nothing has a tiny scale and a huge bias, and one such channel could force
        a slower kernel on the whole layer. So it takes the scale of a typical channel, if that gives the same value.
        """
        if not channels.any():
            return
        self.weights[channels], self.bias[channels], self.is_changed = 0, sums[channels], True
        others = np.flatnonzero(self.weights.any(axis=(1, 2)))
        if not len(others):
            return
        typical = int(others[np.argsort(self.shifts[others])[len(others) // 2]])
        if self.shifts[typical] > 0 or not self.multipliers[typical]:
            return
        factor = self.multipliers[typical] * 2.0 ** (self.shifts[typical] - 31)
        bias = np.clip(np.rint((values - self.node.output.zero_point) / factor), -_INT32_MAX, _INT32_MAX)
        moved = channels & (self._outputs_of(bias.astype(np.int64), typical) == values)
        self.bias[moved] = bias[moved]
        for each in (self.multipliers, self.shifts, self.scale_sources):
            each[moved] = each[typical]


def _has_plain_channels(node: Node) -> bool:
    """False for a grouped convolution and for most depth multipliers, which are left alone."""
    channels, depth = node.inputs[0].shape[-1], node.inputs[1].shape[-1]
    if node.op == "FULLY_CONNECTED":
        return depth % channels == 0
    return channels == depth or (node.op == "DEPTHWISE_CONV_2D" and channels == 1)
