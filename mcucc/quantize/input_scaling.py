"""The scale and offset with which many models normalise each feature of their input.

Raw features can differ a thousandfold in size, which one int8 scale cannot hold. So this step may stay in float.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from mcucc.ir import Array, Graph, Node, Origin, Tensor, like
from mcucc.ir.options import ActivationOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operator import main_input
from mcucc.quantize.forms import is_real, moved_places, only_moves_values, varying_inputs
from mcucc.quantize.substitutes import real_constant


def scaling_nodes(
    source: Tensor, target: Tensor, offset: Array, gain: Array, origins: tuple[Origin, ...]
) -> list[Node]:
    """Computes (source + offset) * gain. Both arrays have the source's shape."""
    shifted = Tensor(f"{source.name} + offset", source.dtype, source.shape) if offset.any() else source
    product = Node("MUL", [shifted, real_constant(shrunk(gain), "gain")], [target], ActivationOptions(), origins)
    total = Node("ADD", [source, real_constant(shrunk(offset), "offset")], [shifted], ActivationOptions(), origins)
    return [total, product] if offset.any() else [product]


def shrunk(values: Array) -> Array:
    """Cuts each axis along which nothing changes to a size of 1, since broadcasting restores it."""
    for axis in range(values.ndim):
        first = values.take([0], axis)
        values = first if (values == first).all() else values
    return values


def affine_parts(node: Node) -> tuple[Array, Array] | None:
    """The gain and then the offset with which a node changes its one varying input, if it does no more than that."""
    if node.op not in ("ADD", "SUB", "MUL") or len(varying_inputs(node)) != 1 or fused_activation(node) != "NONE":
        return None
    if varying_inputs(node)[0].shape != node.output.shape:
        return None
    is_first = node.inputs[0].is_constant
    values = np.broadcast_to(node.inputs[0 if is_first else 1].value, node.output.shape).astype(np.float64)
    ones = np.ones_like(values)
    difference = (-ones, values) if is_first else (ones, -values)
    return {"MUL": (values, np.zeros_like(values)), "ADD": (ones, values), "SUB": difference}[node.op]


def leading_nodes(graph: Graph) -> frozenset[Node]:
    """The nodes that scale and offset the inputs before anything else reads them."""
    reached, nodes = set(graph.inputs), []
    for node in graph.nodes:
        if reached.issuperset(varying_inputs(node)) and node.output not in graph.outputs and affine_parts(node):
            reached.add(node.output)
            nodes.append(node)
    return frozenset(nodes)


def hoist_input_scaling(graph: Graph) -> None:
    """Merges each input's scales and offsets, and moves them before any RESHAPE or TRANSPOSE, into leading nodes."""
    for source in filter(is_real, graph.inputs):
        _hoist(graph, source)


def _hoist(graph: Graph, source: Tensor) -> None:
    readers = {tensor: node for node in graph.nodes for tensor in node.inputs}
    counts = Counter([*(tensor for node in graph.nodes for tensor in node.inputs), *graph.outputs])
    places = np.arange(source.size).reshape(source.shape)  # where in the input each value of `tensor` came from
    gain, offset = np.ones(source.size), np.zeros(source.size)
    tensor, scalings = source, []
    while counts[tensor] == 1 and (node := readers.get(tensor)) and len(node.outputs) == 1:
        if node.output in graph.outputs:
            break
        if (parts := affine_parts(node)) and parts[0].all() and np.isfinite(parts).all():
            gain[places], offset[places] = gain[places] * parts[0], offset[places] * parts[0] + parts[1]
            scalings.append(node)
        elif _reorders(node, tensor):
            places = moved_places(node, places)
        else:
            break
        tensor = node.output
    if not scalings:
        return
    scaled = like(source)
    scaled.name = f"{source.name}, scaled"
    renamed = {source: scaled}
    for node in scalings:
        before = varying_inputs(node)[0]
        renamed[node.output] = renamed.get(before, before)
    rest = [node for node in graph.nodes if node not in scalings]
    for node in rest:
        node.inputs = [renamed.get(each, each) for each in node.inputs]
    offset, gain = (offset / gain).reshape(source.shape), gain.reshape(source.shape)
    graph.nodes = [*scaling_nodes(source, scaled, offset, gain, scalings[0].origins), *rest]


def _reorders(node: Node, tensor: Tensor) -> bool:
    """Whether the node's output holds each value of the tensor once."""
    if not (OPERATORS[node.op].is_copy(node) or node.op == "TRANSPOSE"):
        return False
    return only_moves_values(node) and main_input(node) is tensor
