"""Brings a graph into the form that a TFLite file can hold, and that interpreters expect."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from mcucc.ir import DType, Graph, Node, Quantization, Shape, Tensor, like
from mcucc.ir.workload import check_weights
from mcucc.kernels.common.weights import as_float
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.passes import simplify_for_tflite
from mcucc.passes.editing import int32_constant
from mcucc.passes.resolve.outputs import separate_outputs
from mcucc.passes.resolve.resolver import resolve
from mcucc.passes.resolve.translation import translate


def to_tflite_form(graph: Graph, input_shapes: Mapping[str, Shape]) -> list[str]:
    """Changes `graph` in place, and returns notes for the user."""
    notes = translate(graph, input_shapes, for_tflite=True) + resolve(graph, input_shapes)
    check_weights(graph)
    notes += _widen_hybrid_weights(graph)
    simplify_for_tflite(graph)
    separate_outputs(graph)
    add_implied_operands(graph)
    return notes


def _widen_hybrid_weights(graph: Graph) -> list[str]:
    """TFLM cannot run a float layer with quantised weights, and LiteRT would quantise its input."""
    layers = [node for each in graph.walk() for node in each.nodes if OPERATORS[node.op].narrow_weights]
    widened = 0
    for node in (node for node in layers if node.output.dtype is DType.FLOAT32):
        for position in OPERATORS[node.op].narrow_weights:
            if (weights := node.optional(position)) and weights.is_constant and weights.scale:
                node.inputs[position], widened = as_float(weights), widened + 1
    return ["Float layers with quantised weights get float weights, so that TFLM can run them."] if widened else []


def add_implied_operands(graph: Graph) -> None:
    """Interpreters need a RESHAPE's shape, a convolution's bias, and an output for each input of a WHILE."""
    for node in (node for each in graph.walk() for node in each.nodes if not node.is_custom):
        if node.op == "RESHAPE":
            node.inputs[1:] = [int32_constant(node.output.shape)]
        elif OPERATORS[node.op].kind is Kind.CONVOLUTION and not node.optional(2):
            node.inputs[2:] = [_zero_bias(node)]
        elif node.op == "WHILE":
            carried, body = len(node.outputs), node.graphs["body"]
            node.outputs += map(like, node.inputs[carried:])
            body.outputs += body.inputs[carried:]


def _zero_bias(node: Node) -> Tensor:
    source, weights, channels = main_input(node), node.inputs[1], node.output.shape[-1]
    if not (source.scale and weights.quantization):
        return Tensor.constant("", np.zeros(channels, np.float32))
    scales = (source.scale * np.array(weights.quantization.scales)).astype(np.float32)
    zeros = np.zeros(channels, np.int64 if source.dtype is DType.INT16 else np.int32)
    return Tensor.constant("", zeros, Quantization(tuple(scales.tolist()), (0,) * len(scales)))
