"""Builds the integer graph from the float one, once the scales are chosen."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mcucc.formats.data.scaling import to_stored
from mcucc.ir import DType, Graph, Node, Origin, Quantization, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.editing import reshape
from mcucc.quantize.forms import bias_of, is_real, keeps_scale, weights_of
from mcucc.quantize.layers import LayerWeights, layer_inputs, quantize_bias, quantize_recurrent
from mcucc.quantize.needed_ranges import EVERYTHING, Interval
from mcucc.quantize.scales import covering

Rounding: TypeAlias = Callable[[Node, Tensor, Tensor], LayerWeights]
"""Gives the weights for a float layer, from its integer input and output."""


@dataclass(frozen=True)
class IntegerGraph:
    graph: Graph
    twins: Mapping[Tensor, Tensor]
    """The integer tensor that stands for each float one."""
    layers: Mapping[Node, Node]
    """For each node with weights, the float node that it stands for."""


def build_integer_graph(
    graph: Graph,
    nodes: Collection[Node],
    dtype: DType,
    scales: Mapping[Tensor, Quantization],
    needed: Mapping[Tensor, Interval],
    rounding: Rounding,
) -> IntegerGraph:
    """`nodes` are those to quantise. An input or output becomes an integer if only such nodes use it."""
    builder = _Builder(dtype, scales, needed, rounding)
    read_as_float = {tensor for node in graph.nodes if node not in nodes for tensor in node.inputs}
    for tensor in graph.inputs:
        if tensor in scales and tensor not in read_as_float:
            builder.result(tensor)
    inputs = [builder.twins.get(tensor, tensor) for tensor in graph.inputs]
    for node in graph.nodes:
        (builder.add_integer if node in nodes else builder.add_float)(node)
    outputs = [builder.twins[tensor] if tensor in builder.only_integer else tensor for tensor in graph.outputs]
    result = Graph(inputs, outputs, builder.nodes, graph.name)
    drop_dead_nodes(result)
    return IntegerGraph(result, builder.twins, builder.layers)


class _Builder:
    def __init__(
        self, dtype: DType, scales: Mapping[Tensor, Quantization], needed: Mapping[Tensor, Interval], rounding: Rounding
    ) -> None:
        self.dtype, self.scales, self.needed, self.rounding = dtype, scales, needed, rounding
        self.nodes: list[Node] = []
        self.twins: dict[Tensor, Tensor] = {}
        self.only_integer: set[Tensor] = set()
        """The float tensors that no float node computes."""
        self.layers: dict[Node, Node] = {}
        self._converted: dict[tuple[Tensor, Quantization | None], Tensor] = {}
        self._weights: dict[Tensor, LayerWeights] = {}
        self._biases: dict[tuple[Tensor, Tensor | None, float], Tensor] = {}

    def result(self, tensor: Tensor) -> Tensor:
        if not is_real(tensor):
            return tensor
        self.only_integer.add(tensor)
        return self.twins.setdefault(tensor, self._like(tensor, self.scales[tensor]))

    def add_float(self, node: Node) -> None:
        inputs = [self._dequantized(each, node.origins) if each in self.only_integer else each for each in node.inputs]
        self.nodes.append(replace(node, inputs=inputs))

    def add_integer(self, node: Node) -> None:
        outputs, origins = [self.result(tensor) for tensor in node.outputs], node.origins
        if node.op == "DEQUANTIZE":
            self.nodes.append(reshape(node.inputs[0], outputs[0], origins))
        elif gates := OPERATORS[node.op].gates:
            self.nodes.append(quantize_recurrent(node, gates, self._operand(node.inputs[0], None, origins), outputs[0]))
        elif weights := weights_of(node):
            self._add_layer(node, weights, self._operand(main_input(node), None, origins), outputs[0])
        else:
            # An operator that does not rescale takes its scale from its output, or from the variable that it assigns.
            shared = self.scales.get([*node.outputs, *node.inputs][0]) if keeps_scale(node) else None
            inputs = [self._operand(tensor, shared, origins) for tensor in node.inputs]
            self.nodes.append(replace(node, inputs=inputs, outputs=outputs))

    def _add_layer(self, node: Node, weights: Tensor, source: Tensor, output: Tensor) -> None:
        if weights not in self._weights:
            self._weights[weights] = self.rounding(node, source, output)
        rounded, key = self._weights[weights], (weights, bias_of(node), source.scale)
        if key not in self._biases:
            self._biases[key] = quantize_bias(bias_of(node), source, rounded)
        inputs = layer_inputs(node, source, rounded.tensor, self._biases[key])
        self.nodes.append(replace(node, inputs=inputs, outputs=[output]))
        self.layers[self.nodes[-1]] = node

    def _like(self, tensor: Tensor, quantization: Quantization) -> Tensor:
        twin = replace(tensor, dtype=self.dtype, quantization=quantization)
        if tensor.data is not None:
            twin.data = to_stored(tensor.data.clip(*self.needed.get(tensor, EVERYTHING)), twin)
        return twin

    def _operand(self, tensor: Tensor, wanted: Quantization | None, origins: tuple[Origin, ...]) -> Tensor:
        """The tensor as integers, with the quantisation that is wanted or else with its own."""
        if not is_real(tensor):
            return tensor
        if tensor.is_variable:
            return self.result(tensor)
        wanted = wanted or self.scales.get(tensor) or self._for_constant(tensor)
        source = self.twins[tensor] if tensor in self.only_integer else tensor
        if source.quantization == wanted:
            return source
        if (tensor, wanted) not in self._converted:
            converted = self._converted[tensor, wanted] = self._like(tensor, wanted)
            if not tensor.is_constant:
                converted.name = f"{tensor.name}, quantised"
                self.nodes.append(Node("QUANTIZE", [source], [converted], origins=origins))
                self.twins.setdefault(tensor, converted)
        return self._converted[tensor, wanted]

    def _for_constant(self, tensor: Tensor) -> Quantization:
        values = np.nan_to_num(tensor.value.clip(*self.needed.get(tensor, EVERYTHING)))
        return covering(float(values.min(initial=0)), float(values.max(initial=0)), self.dtype)

    def _dequantized(self, tensor: Tensor, origins: tuple[Origin, ...]) -> Tensor:
        if (tensor, None) not in self._converted:
            real = self._converted[tensor, None] = replace(tensor, name=f"{tensor.name}, as float")
            self.nodes.append(Node("DEQUANTIZE", [self.twins[tensor]], [real], origins=origins))
        return self._converted[tensor, None]
