"""`--max-step`: divides a layer by its output channels, if even a few of its rows would take too long."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.estimate.pauses import shortest_step, total_cycles
from mcucc.ir import Array, Graph, Node, Tensor, like
from mcucc.ir.options import ConcatenationOptions
from mcucc.ir.step import Step, steps_in
from mcucc.ops import OPERATORS
from mcucc.ops.core.lowering import lower
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import int32_constant
from mcucc.passes.rewrites.rules import matches
from mcucc.targets.target import Target
from mcucc.util.errors import ModelError
from mcucc.util.integers import ceil_div, round_up

PARTS = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64)
CHANNEL_MULTIPLE = 4
"""Most kernels work on blocks of four filters."""
LEAST_GAIN = 0.03
"""More parts take more code and RAM, so they must save this share of the layer's time."""
ANY_SCRATCH = 1 << 20


def with_short_layers(graph: Graph, target: Target, bound: int, *, counts_on_scratch: bool) -> Graph:
    """Returns a copy of the graph. A layer that cannot keep to the bound is divided as finely as helps.

    With `counts_on_scratch`, a layer stays whole if a kernel that needs more scratch could keep to the bound.
    """
    graph = graph.copy()
    for each in graph.walk():
        each.nodes = [part for node in each.nodes for part in _best(node, target, bound, counts_on_scratch)]
    return graph


def _best(node: Node, target: Target, bound: int, counts_on_scratch: bool) -> list[Node]:
    def lowered(nodes: list[Node]) -> list[Step]:
        return list(steps_in(lower(Graph([], [], nodes), target)))

    def cost(steps: list[Step]) -> tuple[int, float]:
        return max([bound, *map(shortest_step, steps)]), sum(total_cycles(step, bound) for step in steps)

    if not (layout := OPERATORS[node.op].weights) or not matches(node, Kind.CONVOLUTION, Kind.DENSE):
        return [node]
    if not all(tensor.is_constant for tensor in node.operands[1:]) or node.output.is_per_channel:
        return [node]
    try:
        steps = lowered([node])
    except ModelError:
        return [node]  # Lowering the whole graph says why.
    faster = (other for step in steps if step.with_more_scratch and (other := step.with_more_scratch(ANY_SCRATCH)))
    if counts_on_scratch and any(other.resumable and shortest_step(other) <= bound for other in faster):
        return [node]
    best, (longest, cycles) = [node], cost(steps)
    least = sum(step.cycles for step in steps)
    for size in _part_sizes(node, layout.channel_axis(node)):
        if longest <= bound and (1 - LEAST_GAIN) * cycles <= least:
            break
        nodes = _divided(node, layout.channel_axis(node), size)
        steps = lowered(nodes)
        if (its := cost(steps)) < (longest, (1 - LEAST_GAIN) * cycles):
            best, (longest, cycles) = nodes, its
        least = sum(step.cycles for step in steps)  # more parts will not take less
    return best


def _groups(node: Node, axis: int) -> int:
    """The sets of input channels that have filters of their own: one, but for depthwise and grouped layers."""
    source, weights = node.inputs[:2]
    return 1 if matches(node, Kind.DENSE) else source.shape[-1] // (1 if axis else weights.shape[-1])


def _part_sizes(node: Node, axis: int) -> list[int]:
    channels, groups = node.inputs[1].shape[axis], _groups(node, axis)
    unit = int(np.lcm(CHANNEL_MULTIPLE, channels // groups if groups > 1 else 1))
    sizes = (round_up(ceil_div(channels, parts), unit) for parts in PARTS)
    return [size for size in dict.fromkeys(sizes) if size < channels]


def _divided(node: Node, axis: int, size: int) -> list[Node]:
    """Layers of `size` output channels each, and their concatenation."""
    source, weights, bias = node.inputs[0], node.inputs[1], node.optional(2)
    channels, nodes, parts = weights.shape[axis], [], []
    for start in range(0, channels, size):
        chosen, read = range(start, min(start + size, channels)), source
        if _groups(node, axis) > 1:
            first, count = (each * source.shape[-1] // channels for each in (start, len(chosen)))
            read = like(source, (*source.shape[:-1], count))
            where = int32_constant([0] * (source.rank - 1) + [first]), int32_constant(read.shape)
            nodes.append(Node("SLICE", [source, *where], [read], origins=node.origins))
        constants = [_channels_of(weights, weights.value, axis, chosen)]
        constants += [_channels_of(bias, bias.value.ravel(), 0, chosen)] if bias else []
        parts.append(like(node.output, (*node.output.shape[:-1], len(chosen))))
        nodes.append(replace(node, inputs=[read, *constants], outputs=[parts[-1]]))
    joining = ConcatenationOptions(axis=node.output.rank - 1)
    return [*nodes, Node("CONCATENATION", parts, [node.output], joining, node.origins)]


def _channels_of(tensor: Tensor, values: Array, axis: int, chosen: range) -> Tensor:
    data, quantization = np.take(values, chosen, axis), tensor.quantization
    if quantization and tensor.is_per_channel:
        part = slice(chosen.start, chosen.stop)
        zero_points = quantization.zero_points[part] or quantization.zero_points[:1]
        quantization = replace(quantization, scales=quantization.scales[part], zero_points=zero_points)
    return Tensor(tensor.name, tensor.dtype, data.shape, quantization, data)
