"""Finds the channels that can be multiplied by a gain without changing what the model computes.

A layer with weights can give each of its output channels a gain, if the next layers divide their weights by it, and if
whatever lies between lets a gain through. Each such channel gets a number here, as does each value that it reaches.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import Array, Graph, Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.control.folding import folded_values
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Gain, Kind, OutputScale
from mcucc.quantize.forms import is_real, only_moves_values, varying_inputs, weights_of
from mcucc.quantize.matrices import has_patches, is_padded

ZERO, FIXED = 0, 1
"""The numbers of padding, which any gain leaves as it is, and of values whose gain must be 1."""
_LARGEST_NUMBER = 1 << 24
"""Numbers pass through operators as float32."""


@dataclass(frozen=True)
class Channels:
    numbers: dict[Tensor, Array]
    """For each value of each real tensor that is computed."""
    columns: dict[Node, Array]
    """For each layer that can undo gains, the numbers of the channels that it reads."""
    count: int
    can_shift: Array
    """For each number, whether the layers that read it can also undo an offset."""


def trace_channels(graph: Graph, nodes: Collection[Node], free_inputs: Collection[Tensor]) -> Channels:
    """`nodes` are those that are quantised. Each value of `free_inputs` may get a gain and an offset of its own."""
    tracer = _Tracer(graph)
    for tensor in free_inputs:
        tracer.numbers[tensor] = tracer.fresh(tensor.size).reshape(tensor.shape)
    first_inner = tracer.count
    for node in graph.nodes:
        if not (node in nodes and tracer.follow(node)):
            tracer.fix(varying_inputs(node))
    tracer.fix(graph.outputs)

    roots = _components(tracer.count, tracer.links)
    can_shift = np.ones(tracer.count, bool)
    for numbers in (np.arange(first_inner, tracer.count), np.array([ZERO, FIXED]), *tracer.unshiftable):
        can_shift[roots[numbers]] = False
    numbers_by_tensor = {tensor: roots[numbers] for tensor, numbers in tracer.numbers.items()}
    columns = {node: roots[numbers] for node, numbers in tracer.columns.items()}
    return Channels(numbers_by_tensor, columns, tracer.count, can_shift)


def scales_by_constant(node: Node) -> bool:
    """Whether it is a MUL whose constant can change each channel's gain, as a layer's weights can."""
    sources = varying_inputs(node)
    has_channels = len(sources) == 1 and sources[0].rank > 0 and sources[0].shape == node.output.shape
    return node.op == "MUL" and has_channels and any(each.is_constant and each.size > 1 for each in node.inputs)


class _Tracer:
    def __init__(self, graph: Graph) -> None:
        self.count = FIXED + 1
        self.numbers: dict[Tensor, Array] = {}
        self.columns: dict[Node, Array] = {}
        self.links: list[Array] = []
        """Pairs of numbers that must get the same gain."""
        self.unshiftable: list[Array] = []
        self._uses = Counter(tensor for node in graph.nodes for tensor in node.inputs)

    def fresh(self, count: int) -> Array:
        if self.count + count > _LARGEST_NUMBER:
            return np.full(count, FIXED, np.int32)
        self.count += count
        return np.arange(self.count - count, self.count, dtype=np.int32)

    def of(self, tensor: Tensor) -> Array:
        return self.numbers.get(tensor, np.broadcast_to(np.int32(FIXED), tensor.shape))

    def link(self, first: Array, second: Array) -> None:
        first, second = np.broadcast_arrays(first, second)
        differ = (first != second) & (first != ZERO) & (second != ZERO)
        pairs = np.unique(first[differ].astype(np.int64) * _LARGEST_NUMBER + second[differ])
        self.links.append(np.stack(np.divmod(pairs, _LARGEST_NUMBER)))

    def fix(self, tensors: list[Tensor]) -> None:
        for tensor in filter(self.numbers.__contains__, tensors):
            self.link(self.numbers[tensor], np.array(FIXED))

    def by_channel(self, tensor: Tensor, channels: int) -> Array:
        """Makes all values of a channel share a gain."""
        numbers = self.of(tensor).reshape(-1, channels)
        self.link(numbers, numbers.max(axis=0))
        return np.asarray(numbers.max(axis=0))

    def follow(self, node: Node) -> bool:
        """Numbers the outputs, unless the node cannot let gains through."""
        operator, sources = OPERATORS[node.op], varying_inputs(node)
        if (
            not sources
            or not node.outputs
            or not all(is_real(each) and each.size for each in (*sources, *node.outputs))
        ):
            return False
        if only_moves_values(node) and fused_activation(node) == "NONE":
            self._move(node)
            return True
        if not has_patches(node) or is_padded(node):
            self.unshiftable += map(self.of, sources)
        if weights := weights_of(node):
            return has_patches(node) and self._uses[weights] == 1 and self._layer(node, weights)
        gain = Gain.ALL if operator.output_scale is OutputScale.SAME else operator.gain
        if gain is Gain.NONE or fused_activation(node) not in ("NONE", "RELU") or any(t.is_variable for t in sources):
            return False
        if operator.kind is Kind.ELEMENTWISE:
            return self._elementwise(node, gain, sources)
        if len(sources) > 1 or not node.output.rank or not operator.passes_channels(node):
            return False
        self._give(node.output, self.by_channel(sources[0], node.output.shape[-1]))
        return True

    def _give(self, tensor: Tensor, numbers: Array) -> None:
        self.numbers[tensor] = np.broadcast_to(numbers, tensor.shape)

    def _move(self, node: Node) -> None:
        inputs = [
            Tensor.constant("", self.of(each).astype(np.float32)) if is_real(each) else each for each in node.inputs
        ]
        for tensor, numbers in zip(node.outputs, folded_values(replace(node, inputs=inputs)), strict=True):
            self.numbers[tensor] = numbers.astype(np.int32)
            self.unshiftable += [self.numbers[tensor]] * bool((numbers == ZERO).any())

    def _layer(self, node: Node, weights: Tensor) -> bool:
        source, is_dense = main_input(node), OPERATORS[node.op].kind is Kind.DENSE
        self.columns[node] = self.by_channel(source, weights.shape[1] if is_dense else source.shape[-1])
        if fused_activation(node) in ("NONE", "RELU", "RELU6"):
            self._give(node.output, self.fresh(node.output.shape[-1]))
        return True

    def _elementwise(self, node: Node, gain: Gain, sources: list[Tensor]) -> bool:
        if scales_by_constant(node):
            self.by_channel(sources[0], sources[0].shape[-1])
            self._give(node.output, self.fresh(node.output.shape[-1]))
        elif gain is Gain.FIRST:
            # In a product, either factor can carry the gain.
            carriers = sources if node.op == "MUL" else [each for each in sources if each is node.inputs[0]]
            if not carriers or len(set(sources)) < len(sources):
                return False
            carrier = max(carriers, key=lambda tensor: (tensor in self.numbers, tensor.size))
            self.fix([each for each in sources if each is not carrier])
            self._give(node.output, self.of(carrier))
        elif any(each.is_constant and each.size == 1 and each.value.any() for each in node.inputs):
            return False  # A constant for each channel would make it slower.
        else:
            self._give(node.output, np.maximum.reduce(np.broadcast_arrays(*map(self.of, sources))))
            for tensor in sources:
                self.link(self.of(tensor), self.of(node.output))
            if any(each.is_constant for each in node.inputs) and node.output.rank:
                self._give(node.output, self.by_channel(node.output, node.output.shape[-1]))
        return True


def _components(count: int, links: list[Array]) -> Array:
    """For each number, the least that it is linked to, directly or not."""
    roots = np.arange(count, dtype=np.int32)
    first, second = np.concatenate([np.zeros((2, 0), np.int64), *links], axis=1)
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
