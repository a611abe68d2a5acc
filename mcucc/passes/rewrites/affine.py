"""Folds a float scale or offset for each channel into the weights and bias of the layer before it.

That is how a batch normalisation and a separate bias come to cost nothing.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import ABSENT, Array, DType, Node, Tensor
from mcucc.ir.options import ActivationOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.fused import fused_activation, fused_range
from mcucc.passes.editing import merged_into, with_data
from mcucc.passes.rewrites.chains import is_quantized_later
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("MUL", "DIV", "ADD", "SUB")
def fold_into_weights(node: Node, links: Links) -> Replacement:
    computed = [tensor for tensor in node.inputs if not tensor.is_constant]
    if node.output.dtype is not DType.FLOAT32 or len(computed) != 1 or computed[0].size != node.output.size:
        return None
    layer = links.sole_producer(links.before_reshape(computed[0]), lambda operator: operator.weights)
    if not layer or fused_range(layer) != (-np.inf, np.inf) or is_quantized_later(node.output, links):
        return None
    if fused_activation(node) != "NONE" and not OPERATORS[layer.op].fuses_activation:
        return None
    affine = _scale_and_offset(node, layer.output.shape[-1])
    inputs = affine and _folded_inputs(layer, *affine, links)
    if not inputs:
        return None
    options = replace(layer.options_as(ActivationOptions), activation=node.options_as(ActivationOptions).activation)
    return merged_into(replace(layer, inputs=inputs, options=options), node)


def _scale_and_offset(node: Node, channels: int) -> tuple[Array, Array] | None:
    """Returns what the node multiplies each channel by and then adds to it, if that is all that it does."""
    is_constant_first = node.inputs[0].is_constant
    constant = node.inputs[0 if is_constant_first else 1]
    pixels = np.broadcast_to(constant.value, node.output.shape).reshape(-1, channels)
    if (pixels != pixels[0]).any() or (node.op == "DIV" and is_constant_first):
        return None
    values, ones, zeros = pixels[0].astype(np.float64), np.ones(channels), np.zeros(channels)
    with np.errstate(all="ignore"):
        difference = (-ones, values) if is_constant_first else (ones, -values)
        return {"MUL": (values, zeros), "DIV": (1 / values, zeros), "ADD": (ones, values), "SUB": difference}[node.op]


def _folded_inputs(layer: Node, scale: Array, offset: Array, links: Links) -> list[Tensor] | None:
    layout, inputs = OPERATORS[layer.op].weights, list(layer.inputs)
    assert layout
    weights = inputs[layout.position]
    bias = None if layout.bias_position is None else layer.optional(layout.bias_position)
    is_scaled = (scale != 1).any()
    # Weights that another layer reads too would then be stored twice.
    if is_scaled and not (_is_float32_constant(weights) and links.has_one_reader(weights)):
        return None
    if (bias and not _is_float32_constant(bias)) or (offset.any() and layout.bias_position is None):
        return None
    with np.errstate(all="ignore"):
        if is_scaled:
            along_channels = [-1 if axis == layout.channel_axis(layer) else 1 for axis in range(weights.rank)]
            inputs[layout.position] = with_data(weights, weights.value * scale.reshape(along_channels))
        if layout.bias_position is not None:
            values = (bias.value.ravel() if bias else 0) * scale + offset
            inputs += [ABSENT] * (layout.bias_position + 1 - len(inputs))
            inputs[layout.bias_position] = Tensor.constant("bias", values.astype(np.float32))
    is_finite = all(np.isfinite(tensor.value).all() for tensor in inputs if tensor not in layer.inputs)
    return inputs if is_finite else None


def _is_float32_constant(tensor: Tensor) -> bool:
    return tensor.is_constant and tensor.dtype is DType.FLOAT32
