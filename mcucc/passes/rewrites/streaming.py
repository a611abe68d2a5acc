"""Keeps a streaming layer's whole window in the state, where the layer reads it.

A streaming model reads a variable, appends the new frame, slices the newest part off, and assigns that: three copies
of the window, and two more of it in RAM. Here only the frame is written: into a ring if one layer reads the
window, and otherwise at its end, after the rest has moved up.

Within this file, the node HISTORY(frame, first window) gives the window that ends with the frame.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from mcucc.ir import Graph, Node, Tensor, like
from mcucc.ir.options import NO_MARGINS, AxisOptions, ConcatenationOptions, PoolOptions, SlidingOptions
from mcucc.ops.control.rings import STREAMING_LAYER, StreamingLayerOptions
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.editing import keeps_values, merged_origins, outputs_for, with_data
from mcucc.passes.rewrites.rules import Links, Replacement, apply_rules, rule

_SLICES = ("SLICE", "STRIDED_SLICE")


def keep_windows_in_state(graph: Graph) -> None:
    uses = Counter(tensor for each in graph.walk() for node in each.nodes for tensor in node.inputs)
    reads = {node.output: node for node in graph.nodes if node.op == "READ_VARIABLE"}
    links = Links(graph)
    changes: dict[Node, list[Node]] = {}
    for node in graph.nodes:
        if node.op == "ASSIGN_VARIABLE" and uses[node.inputs[0]] == 2:
            changes |= _find_history(node, reads, links)
    if changes:
        graph.nodes = [new for node in graph.nodes for new in changes.get(node, [node])]
        drop_dead_nodes(graph)
        apply_rules(graph, (_shorten_history, _split, _merge_into_layer))
        graph.nodes = [
            new for node in graph.nodes for new in (_as_variable_nodes(node) if node.op == "HISTORY" else [node])
        ]


def _find_history(assign: Node, reads: dict[Tensor, Node], links: Links) -> dict[Node, list[Node]]:
    """Returns what replaces each node of the pattern that ends in this assignment. It is empty if there is none."""
    variable, value = assign.inputs
    join = links.producer(_suffix_sources(value, links)[-1], "CONCATENATION")
    if not join or len(join.inputs) != 2 or fused_activation(join) != "NONE":
        return {}
    (past, frame), window = join.inputs, join.output
    axis, sources = join.options_as(ConcatenationOptions).axis % window.rank, _suffix_sources(past, links)
    read = reads.get(sources[-1])
    if not (read and read.inputs[0] is variable and all(map(links.has_one_reader, sources))):
        return {}
    if math.prod(window.shape[:axis]) != 1 or any(each.quantization != window.quantization for each in join.inputs):
        return {}
    stored = np.full(variable.size, variable.zero_point) if variable.data is None else variable.data.ravel()
    if not (past.size and frame.size):
        return {}
    first = np.pad(stored[-past.size :], (frame.size, 0), "edge").reshape(window.shape)
    inputs = [frame, replace(with_data(window, first), name=variable.name)]
    history = Node("HISTORY", inputs, [window], AxisOptions(axis=axis), merged_origins(assign, read, join))
    return {read: [], join: [history], assign: []}


def _suffix_sources(tensor: Tensor, links: Links) -> list[Tensor]:
    """Returns this tensor, then the one whose last bytes it was sliced from, and so on."""
    tensors = [tensor]
    while (node := links.producer(tensors[-1], "RESHAPE", *_SLICES)) and _takes_the_end(node):
        tensors.append(node.inputs[0])
    return tensors


def _takes_the_end(node: Node) -> bool:
    if node.op == "RESHAPE":
        return True
    source = node.inputs[0]
    if not all(tensor.is_constant for tensor in node.operands[1:]):
        return False
    positions = np.arange(source.size, dtype=np.int32)
    (taken,) = outputs_for(node, positions.reshape(source.shape))
    return np.array_equal(taken.ravel(), positions[source.size - node.output.size :])


@rule(*_SLICES)
def _shorten_history(node: Node, links: Links) -> Replacement:
    history = links.sole_producer(node.inputs[0], "HISTORY")
    if not (history and keeps_values(node) and _takes_the_end(node)):
        return None
    (frame, first), window = history.inputs, node.output
    if window.size < frame.size or window.rank != frame.rank:
        return None
    inputs = [frame, with_data(first, first.value.ravel()[-window.size :].reshape(window.shape))]
    return [replace(history, inputs=inputs, outputs=[window], origins=merged_origins(history, node))]


@rule("SPLIT", "SPLIT_V")
def _split(node: Node, links: Links) -> Replacement:
    """Splits each new frame's channels, and not the whole window's."""
    window = main_input(node)
    history = links.sole_producer(window, "HISTORY")
    if not history:
        return None
    (frame, first), inner = history.inputs, history.options_as(AxisOptions).axis + 1
    if any(
        (each.shape[:inner], each.quantization) != (window.shape[:inner], window.quantization) for each in node.outputs
    ):
        return None
    frames = [like(each, (*frame.shape[:inner], *each.shape[inner:])) for each in node.outputs]
    parts = zip(frames, outputs_for(node, first.value), node.outputs, strict=True)
    return [
        replace(node, inputs=[frame if each is window else each for each in node.inputs], outputs=frames),
        *(replace(history, inputs=[part, with_data(first, data)], outputs=[output]) for part, data, output in parts),
    ]


@rule(Kind.CONVOLUTION, Kind.POOL)
def _merge_into_layer(node: Node, links: Links) -> Replacement:
    image = node.inputs[0]
    history = links.sole_producer(links.before_reshape(image), "HISTORY")
    options = node.options_as(SlidingOptions)
    if not history or options.padding != "VALID" or options.extra_padding != NO_MARGINS:
        return None
    (frame, first), (batches, rows) = history.inputs, image.shape[:2]
    height = options.window[0] if isinstance(options, PoolOptions) else node.inputs[1].shape[1]
    span = (height - 1) * options.dilations[0] + 1
    if batches != 1 or span != rows or frame.size % (image.size // rows):
        return None
    window = replace(with_data(first, first.value.reshape(image.shape)), is_variable=True)
    inputs, streaming = [window, frame, *node.inputs[1:]], StreamingLayerOptions(layer=node.op, layer_options=options)
    return [Node(STREAMING_LAYER, inputs, node.outputs, streaming, merged_origins(node, history))]


def _as_variable_nodes(history: Node) -> list[Node]:
    frame, first = history.inputs
    variable = replace(first, is_variable=True)
    return [
        Node("ASSIGN_VARIABLE", [variable, frame], [], origins=history.origins),
        Node("READ_VARIABLE", [variable], history.outputs, origins=history.origins),
    ]
