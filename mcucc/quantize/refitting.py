"""Rounds each layer's weights again, in order, for the inputs that the integer layers before it really give it.

So each layer undoes what it can of the errors before it. The graph is run a piece at a time, from layer to layer.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from mcucc.formats.data.scaling import to_real
from mcucc.ir import Graph, Node
from mcucc.ops.core.operator import main_input
from mcucc.quantize.forms import bias_of
from mcucc.quantize.integer_graph import IntegerGraph
from mcucc.quantize.layers import layer_inputs, moments_of, quantize_bias, quantize_weights
from mcucc.quantize.matrices import has_patches
from mcucc.quantize.recording import Host, Recording
from mcucc.util.integers import ceil_div
from mcucc.util.progress import progress, reported

MOST_PIECES = 48
"""Each piece is compiled. In a deeper model, only every second or third layer is rounded again."""


def refit_layers(integer: IntegerGraph, exact: Recording, actual: Recording, host: Host) -> IntegerGraph:
    """`exact` has the float graph's values. `actual` has the integer graph's inputs, and gets more of its values."""
    nodes = list(integer.graph.nodes)
    uses = Counter(tensor for node in nodes for tensor in node.inputs)
    layers = [node for node, original in integer.layers.items() if has_patches(original) and uses[node.inputs[1]] == 1]
    layers = [node for node in layers if main_input(integer.layers[node]) in exact]
    start = 0
    with progress("Refitting") as report:
        for layer in reported(layers[:: -ceil_div(len(layers), MOST_PIECES) or 1][::-1], report):
            end, original, source = nodes.index(layer), integer.layers[layer], main_input(layer)
            _run_piece(nodes[start:end], nodes[end:], actual, host)
            moments = moments_of([original], iter([(to_real(actual[source], source), exact[main_input(original)])]))
            weights = quantize_weights(original, source, layer.output, layer.inputs[1].dtype, moments, cancels=True)
            bias = quantize_bias(bias_of(original), source, weights)
            nodes[end], start = replace(layer, inputs=layer_inputs(original, source, weights.tensor, bias)), end
    return replace(integer, graph=replace(integer.graph, nodes=nodes), layers={})


def _run_piece(piece: list[Node], rest: list[Node], values: Recording, host: Host) -> None:
    wanted = {tensor for node in rest for tensor in node.inputs}
    inputs = list(dict.fromkeys(tensor for node in piece for tensor in node.inputs if tensor in values))
    if outputs := [tensor for node in piece for tensor in node.outputs if tensor in wanted]:
        values.add(outputs, host.run(Graph(inputs, outputs, piece), values.frames(inputs)))
