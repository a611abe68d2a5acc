"""Quantises a graph with one set of methods, and measures the result on the samples that were set aside."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mcucc.formats.data.scaling import to_stored
from mcucc.ir import Array, DType, Graph, Node, Tensor
from mcucc.kernels.common.weights import as_float
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.quantize.equalization import can_even_inputs, equalize
from mcucc.quantize.forms import bias_of, integer_nodes, is_real, weights_of
from mcucc.quantize.input_scaling import leading_nodes
from mcucc.quantize.integer_graph import IntegerGraph, build_integer_graph
from mcucc.quantize.layers import LayerWeights, moments_of, quantize_weights
from mcucc.quantize.matrices import has_patches
from mcucc.quantize.narrow_layers import choose_wide, measure_losses
from mcucc.quantize.needed_ranges import needed_ranges
from mcucc.quantize.recording import Host, Recording
from mcucc.quantize.refitting import refit_layers
from mcucc.quantize.samples import Samples
from mcucc.quantize.scales import choose_scales, measure_groups
from mcucc.quantize.scoring import Error, Judge

SENSITIVITY_RUNS = 600
"""Of the float model, to find how much each layer loses in int4."""


@dataclass(frozen=True)
class Methods:
    """The defaults are what helps most often."""

    balance: float | None = 0.5
    """As `equalize` takes it, or None to leave the channels as they are."""
    scales_inputs: bool = False
    drops_outliers: bool = False
    clipping_weight: float = 4
    cancels_errors: bool = True
    refits: bool = False


@dataclass(frozen=True)
class Trial:
    methods: Methods
    graph: Graph
    error: Error
    float_nodes: list[Node]
    """Those that compute in float, apart from the scaling of inputs."""


class _Prepared:
    """The float graph after equalisation, with all that is measured on it."""

    def __init__(
        self, graph: Graph, values: Recording, dtype: DType, balance: float | None, scales_inputs: bool
    ) -> None:
        def leading() -> frozenset[Node]:
            return leading_nodes(graph) if scales_inputs else frozenset()

        if balance is not None:
            graph, values = equalize(
                graph, integer_nodes(graph, dtype, leading()), values, balance, scales_inputs=scales_inputs
            )
        self.graph, self.values, self.leading = graph, values, leading()
        self.nodes = integer_nodes(graph, dtype, self.leading)
        self.needed = needed_ranges(graph, self.nodes, dtype, values)
        self.groups = measure_groups(graph, self.nodes, dtype, values, self.needed)
        self.layers: defaultdict[Tensor, list[Node]] = defaultdict(list)
        """The layers that use each tensor of weights."""
        for node in graph.nodes:
            if node in self.nodes and (weights := weights_of(node)):
                self.layers[weights].append(node)

    def round(self, layer: Node, source: Tensor, output: Tensor, dtype: DType, cancels: bool) -> LayerWeights:
        layers = self.layers[weights_of(layer) or layer.output]
        measured = [each for each in layers if has_patches(each) and main_input(each) in self.values]
        inputs = ((values := self.values[main_input(each)], values) for each in measured)
        moments = moments_of(measured, inputs) if measured else None
        return quantize_weights(layer, source, output, dtype, moments, cancels=cancels)


class Trials:
    def __init__(self, graph: Graph, samples: Samples, host: Host, activations: DType) -> None:
        self.graph, self.samples, self.host, self.dtype = graph, samples, host, activations
        self._prepared = lru_cache(maxsize=2)(self._prepare)
        self._narrow: Collection[Tensor] = ()
        """The outputs of the layers with int4 weights."""

    @cached_property
    def can_even_inputs(self) -> bool:
        return can_even_inputs(self.graph, integer_nodes(self.graph, self.dtype))

    def run(self, methods: Methods) -> Trial:
        prepared = self._prepared(methods.balance, methods.scales_inputs, methods.drops_outliers)
        integer = self._build(prepared, methods, self._narrow)
        if methods.refits:
            actual = prepared.values.another("integers")
            actual.add(integer.graph.inputs, self._inputs(integer, prepared.values))
            integer = refit_layers(integer, prepared.values, actual, self.host)
        left = [node for node in prepared.graph.nodes if node not in prepared.nodes and node not in prepared.leading]
        in_float = [node for node in left if node.operands and node.outputs and is_real(node.output)]
        return Trial(methods, integer.graph, self.error(integer, self._judged_rows()), in_float)

    def choose_narrow_layers(self, methods: Methods) -> None:
        """Decides which layers get int4 weights in all later trials."""
        prepared = self._prepared(methods.balance, methods.scales_inputs, methods.drops_outliers)
        layouts = {node: OPERATORS[node.op].weights for layers in prepared.layers.values() for node in layers}
        able = {node.output for node, layout in layouts.items() if layout and layout.takes_int4}
        integer = self._build(prepared, methods, able)
        changes: dict[Tensor, dict[Tensor, Array]] = {}
        for node, original in integer.layers.items():
            if original.output in able:
                change = {original.inputs[1]: as_float(node.inputs[1]).value}
                bias = bias_of(original)
                changes[original.inputs[1]] = change | ({bias: as_float(node.inputs[2]).value} if bias else {})
        rows = self._judged_rows()[: max(SENSITIVITY_RUNS // max(len(changes), 1), 4)]
        losses = measure_losses(prepared.graph, changes, prepared.values.only(rows), self.host)
        others = sum(each.size for each in integer.graph.tensors() if each.is_constant and each.dtype is DType.INT8)
        narrow = losses.keys() - choose_wide(losses, others)
        self._narrow = {layer.output for weights in narrow for layer in prepared.layers[weights]}

    def error(self, integer: IntegerGraph, rows: Array) -> Error:
        values = self.samples.recording.only(rows)
        judge = Judge(self.graph, values)
        computed = integer.graph.producers()
        outputs = dict(zip(self.graph.outputs, integer.graph.outputs, strict=True))
        tensors = [outputs.get(each) or (each if each in computed else integer.twins[each]) for each in judge.tensors]
        return judge.error(
            tensors, self.host.run(replace(integer.graph, outputs=tensors), self._inputs(integer, values))
        )

    def _judged_rows(self) -> Array:
        """One outlier would outweigh all the other samples."""
        usual = np.setdiff1d(self.samples.set_aside, self.samples.outliers)
        return usual if len(usual) and not self.host.keeps_state else self.samples.set_aside

    def _prepare(self, balance: float | None, scales_inputs: bool, drops_outliers: bool) -> _Prepared:
        rows = self.samples.calibration_rows(drops_outliers)
        return _Prepared(self.graph, self.samples.recording.only(rows), self.dtype, balance, scales_inputs)

    def _build(self, prepared: _Prepared, methods: Methods, narrow: Collection[Tensor]) -> IntegerGraph:
        def rounding(layer: Node, source: Tensor, output: Tensor) -> LayerWeights:
            dtype = DType.INT4 if layer.output in narrow else DType.INT8
            return prepared.round(layer, source, output, dtype, methods.cancels_errors)

        scales = choose_scales(prepared.groups, prepared.graph, self.dtype, methods.clipping_weight)
        return build_integer_graph(prepared.graph, prepared.nodes, self.dtype, scales, prepared.needed, rounding)

    def _inputs(self, integer: IntegerGraph, values: Recording) -> Iterator[list[Array]]:
        pairs = list(zip(self.graph.inputs, integer.graph.inputs, strict=True))
        for frame in values.frames(self.graph.inputs):
            yield [each if old is new else to_stored(each, new) for each, (old, new) in zip(frame, pairs, strict=True)]
