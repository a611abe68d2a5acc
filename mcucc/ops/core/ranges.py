"""The least and greatest stored value of each channel of a tensor. A channel is an index of the last axis."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array, Node, Tensor


@dataclass(frozen=True)
class Range:
    low: Array
    high: Array

    @staticmethod
    def unknown(tensor: Tensor) -> Range:
        """Every value that the tensor's type can hold."""
        limits = tensor.dtype.limits if tensor.dtype.numpy.kind in "iu" else (-np.inf, np.inf)
        return Range(*(np.full(tensor.shape[-1:], limit) for limit in limits))

    def including(self, value: int) -> Range:
        return Range(np.minimum(self.low, value), np.maximum(self.high, value))

    def clamped(self, low: float, high: float) -> Range:
        return Range(np.clip(self.low, low, high), np.clip(self.high, low, high))

    def tiled(self, channels: int) -> Range:
        """The range of a tensor in which several pixels lie side by side along the last axis."""
        return Range(np.resize(self.low, channels), np.resize(self.high, channels))

    def is_only(self, value: Array | int) -> Array:
        return np.asarray((self.low == value) & (self.high == value))


RangeOf: TypeAlias = Callable[[Tensor], Range]
RangeRule: TypeAlias = Callable[[Node, RangeOf], Range]
"""Gives the range of a node's output, before its fused activation, from those of its inputs."""


def unknown_range(node: Node, range_of: RangeOf) -> Range:
    return Range.unknown(node.output)


def same_range(node: Node, range_of: RangeOf) -> Range:
    """For an operator that picks or averages the stored values of each channel."""
    return range_of(node.inputs[0]).tiled(node.output.shape[-1])


def zero_if_all_zero(node: Node, range_of: RangeOf) -> Range:
    """For an operator that gives a real zero where all its operands are zero, whatever their scales."""
    return _zero_where(reduce(np.logical_and, _zeros(node, range_of)), node.output)


def zero_if_any_zero(node: Node, range_of: RangeOf) -> Range:
    return _zero_where(reduce(np.logical_or, _zeros(node, range_of)), node.output)


def _zeros(node: Node, range_of: RangeOf) -> list[Array]:
    """For each operand that holds values, and not axes, the channels that are always a real zero."""
    operands = (tensor for tensor in node.inputs if tensor.dtype is node.inputs[0].dtype)
    return [range_of(tensor).is_only(tensor.zero_point) for tensor in operands]


def _zero_where(is_zero: Array, output: Tensor) -> Range:
    unknown = Range.unknown(output)
    return Range(np.where(is_zero, output.zero_point, unknown.low), np.where(is_zero, output.zero_point, unknown.high))
