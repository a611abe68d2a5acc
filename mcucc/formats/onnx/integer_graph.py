"""Turns a quantised ONNX model into an integer graph.

ONNX writes an integer layer as DEQUANTIZE, the float layer, QUANTIZE. Two sweeps find such layers:

- Backwards, each float tensor learns the scale that it is `wanted` on, if all that read it end in that QUANTIZE.
- Forwards, each learns the int8 tensor that it is `stored` as. A node whose inputs are stored and whose output is
  wanted is computed in int8, and a DEQUANTIZE gives its float output to whatever may still need it.

uint8 is int8 plus 128, so the QUANTIZE between the two is treated like one to or from float.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from mcucc.formats.onnx.weights import integer_bias, symmetric
from mcucc.ir import ABSENT, DType, Graph, Node, Quantization, Tensor
from mcucc.ir.options import NodeOptions, ReshapeOptions

# These give the same result before QUANTIZE as after it. Each of the first has one input of real values.
_MOVES = (
    *("RESHAPE", "TRANSPOSE", "STRIDED_SLICE", "SPLIT_V", "GATHER", "GATHER_ND", "TILE", "BROADCAST_TO", "REVERSE_V2"),
    *("PAD", "MIRROR_PAD", "DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "RESIZE_NEAREST_NEIGHBOR"),
    *("MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN"),
)
_MERGES = ("CONCATENATION", "PADV2", "MAXIMUM", "MINIMUM", "RELU", "RELU6", "RELU_N1_TO_1")

# The positions of a layer's input and bias, and its weights' axis of output channels.
_LAYERS = {
    "CONV_2D": (0, 2, 0),
    "DEPTHWISE_CONV_2D": (0, 2, 3),
    "FULLY_CONNECTED": (0, 2, 0),
    "TRANSPOSE_CONV": (2, 3, 0),
}
_RESCALING = ("ADD", "SUB", "MUL", "PRELU", "LEAKY_RELU", "HARD_SWISH", "MEAN", "SUM", "BATCH_MATMUL")
_KEEPING_SCALE = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")
_PROBABILITY = Quantization.per_tensor(1 / 256, -128)
_FIXED_OUTPUTS = {"LOGISTIC": _PROBABILITY, "TANH": Quantization.per_tensor(1 / 128)}
"""With another scale they stay in float, and become a table."""


def compute_in_integers(graph: Graph, stored: dict[Tensor, Tensor]) -> list[str]:
    """`stored` has the quantised form of constants. Returns notes for the user."""
    rounded = 0
    for each in graph.walk():
        if any(node.op == "QUANTIZE" or node.op == "DEQUANTIZE" for node in each.nodes):
            _scale_inputs(each)
            _join_biases(each)
            _pass_sources_to_int8(each)
            sweep = _Sweep(_wanted(each), stored)
            each.nodes = [new for node in each.nodes for new in sweep.replacement(node)]
            rounded += sweep.rounded_layers
    note = (
        f"The weights of {rounded} layers have a zero point, and in some channels do not fit int8 without it. Those "
        "channels were rounded again. To avoid that, quantise with symmetric int8 weights (weight_type=QInt8)."
    )
    return [note] if rounded else []


def _scale_inputs(graph: Graph) -> None:
    """An integer input takes the scale of the DequantizeLinear that it leads to, so that the header can state it."""
    producers = graph.producers()
    for node in graph.nodes:
        if node.op == "RESHAPE" and node.output.quantization:
            path = [node.inputs[0]]
            while path[-1] in producers and producers[path[-1]].op in _MOVES:
                path.append(producers[path[-1]].inputs[0])
            if path[-1] in graph.inputs and not any(tensor.quantization for tensor in path):
                for tensor in path:
                    tensor.quantization = node.output.quantization


def _join_biases(graph: Graph) -> None:
    """A MatMul has no bias, so an Add follows it. That must be part of the integer sum."""
    readers = Counter([*graph.outputs, *(tensor for node in graph.nodes for tensor in node.inputs)])
    producers = graph.producers()
    for node in (node for node in graph.nodes if node.op == "ADD"):
        result, bias = sorted(node.inputs, key=lambda tensor: tensor.is_constant)
        layer, path = producers.get(result), [result]
        # Which channel each element of the result is in.
        while layer and layer.op in ("RESHAPE", "TRANSPOSE"):
            path.append(layer.inputs[0])
            layer = producers.get(path[-1])
        if not (layer and layer.op in _LAYERS and layer.inputs[1].quantization and bias.is_constant):
            continue
        position = _LAYERS[layer.op][1]
        if layer.optional(position) or result.shape != node.output.shape or any(readers[each] > 1 for each in path):
            continue
        values = np.broadcast_to(bias.value, result.shape)
        for step in (producers[tensor] for tensor in path[:-1]):
            is_reshape = step.op == "RESHAPE"
            values = (
                values.reshape(step.inputs[0].shape)
                if is_reshape
                else values.transpose(np.argsort(step.inputs[1].value))
            )
        rows = values.reshape(-1, values.shape[-1])
        if rows.size and (rows == rows[0]).all():
            layer.inputs[position:] = [Tensor.constant(bias.name, rows[0].copy())]
            for tensor in path:
                tensor.source_index = None
            node.op, node.inputs, node.options = "RESHAPE", [result, _shape_of(result)], ReshapeOptions()


def _pass_sources_to_int8(graph: Graph) -> None:
    """So that `verify` can compare the int8 tensor that takes the place of one of the file's uint8 tensors."""
    for node in graph.nodes:
        if node.op == "QUANTIZE" and node.output.dtype is DType.UINT8:
            node.inputs[0].source_index = node.output.source_index


def _shape_of(tensor: Tensor) -> Tensor:
    return Tensor.constant("", np.array(tensor.shape, np.int32))


def _is_quantize(node: Node) -> bool:
    return node.op == "QUANTIZE" and node.output.dtype is DType.INT8


def _wanted(graph: Graph) -> dict[Tensor, Quantization | None]:
    wanted: dict[Tensor, Quantization | None] = dict.fromkeys(graph.outputs)
    for node in reversed(graph.nodes):
        scales = {wanted[tensor] for tensor in node.outputs if tensor in wanted}
        if not scales:  # Nothing reads it.
            continue
        passes_on = node.op in (*_MOVES, *_MERGES) and len(scales) == 1
        scale = node.output.quantization if _is_quantize(node) else scales.pop() if passes_on else None
        for tensor in node.inputs:
            wanted[tensor] = scale if wanted.get(tensor, scale) == scale else None
    return wanted


class _Sweep:
    def __init__(self, wanted: dict[Tensor, Quantization | None], stored: dict[Tensor, Tensor]) -> None:
        self.wanted = wanted
        self.stored = {wide: each for wide, each in stored.items() if each.is_constant and each.dtype is DType.INT8}
        self.nodes: list[Node] = []
        """What takes the place of the node in hand."""
        self.rounded_layers = 0

    def replacement(self, node: Node) -> list[Node]:
        self.nodes = []
        source = self.stored.get(node.inputs[0]) if node.inputs else None
        if node.op in ("DEQUANTIZE", "QUANTIZE") and node.inputs[0].dtype is DType.INT8:
            self.stored[node.output] = node.inputs[0]
        elif _is_quantize(node) and source:
            self.convert(source, node.output, node)
        elif node.op in _MOVES:
            if source and not source.is_per_channel and node.output.quantization == node.inputs[0].quantization:
                self.compute(node, [source, *node.inputs[1:]], source.quantization)
        elif node.outputs and node.output.dtype is DType.FLOAT32 and (scale := self.wanted.get(node.output)):
            self.arithmetic(node, scale)
        return self.nodes or [node]

    def arithmetic(self, node: Node, scale: Quantization) -> None:
        reals = [tensor for tensor in node.inputs if tensor.dtype is DType.FLOAT32]
        known = [self.stored[each] for each in reals if each in self.stored and not self.stored[each].is_per_channel]
        if node.op in _LAYERS:
            self.layer(node, scale)
        elif node.op in _MERGES and known:
            self.compute(
                node, [self.on_scale(each, scale, node) if each in reals else each for each in node.inputs], scale
            )
        elif known and len(known) == len(reals):
            inputs = [self.stored.get(tensor, tensor) for tensor in node.inputs]
            own = _PROBABILITY if node.op == "SOFTMAX" else known[0].quantization if node.op in _KEEPING_SCALE else None
            if node.op in _RESCALING or _FIXED_OUTPUTS.get(node.op) == scale:
                self.compute(node, inputs, scale)
            elif own and own.scales[0] <= 2 * scale.scales[0]:  # Rounding twice then costs at most a step.
                self.compute(node, inputs, own)

    def layer(self, node: Node, scale: Quantization) -> None:
        position, bias_position, axis = _LAYERS[node.op]
        source, weights, bias = self.stored.get(node.inputs[position]), node.inputs[1], node.optional(bias_position)
        fits = weights.quantization and (not weights.is_per_channel or weights.quantization.axis == axis)
        if not (source and fits) or source.is_per_channel or (bias and not bias.is_constant):
            return
        weights, is_exact = symmetric(weights, axis)
        whole = integer_bias(bias, source, weights) if bias else ABSENT
        if whole is not None:
            self.rounded_layers += not is_exact
            inputs = [*node.inputs[:bias_position], whole]
            inputs[position], inputs[1] = source, weights
            self.compute(node, inputs, scale)

    def compute(self, node: Node, inputs: list[Tensor], scale: Quantization | None) -> None:
        outputs = [replace(tensor, dtype=DType.INT8, quantization=scale) for tensor in node.outputs]
        self.nodes.append(replace(node, inputs=inputs, outputs=outputs))
        for narrow, wide in zip(outputs, node.outputs, strict=True):
            self.stored[wide] = narrow
            self.convert(narrow, wide, node)

    def on_scale(self, tensor: Tensor, scale: Quantization, node: Node) -> Tensor:
        if tensor.is_constant:
            steps = np.rint(np.nan_to_num(tensor.value.astype(float)) / scale.scales[0]) + scale.zero_points[0]
            return Tensor.constant(tensor.name, np.asarray(np.clip(steps, -128, 127), np.int8), scale)
        source = self.stored.get(tensor, tensor)
        if source.quantization == scale:
            return source
        result = Tensor("", DType.INT8, tensor.shape, scale)
        self.convert(source, result, node)
        return result

    def convert(self, source: Tensor, target: Tensor, node: Node) -> None:
        is_same = (source.dtype, source.quantization) == (target.dtype, target.quantization)
        op = "RESHAPE" if is_same else "DEQUANTIZE" if target.dtype is DType.FLOAT32 else "QUANTIZE"
        inputs = [source, _shape_of(source)] if is_same else [source]
        self.nodes.append(Node(op, inputs, [target], ReshapeOptions() if is_same else NodeOptions(), node.origins))
