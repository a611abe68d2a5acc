"""Fuses an operator that only clamps into the layer before it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import cast

from mcucc.ir import DType, Node
from mcucc.ir.fixed_point import bounds_as_stored
from mcucc.ir.options import Activation, ActivationOptions
from mcucc.ops import Operator
from mcucc.ops.core.fused import fused_activation, fused_range
from mcucc.ops.core.operator import QUANTIZED
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.activations import CLAMPS
from mcucc.passes.editing import keeps_values, merged_into
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("RELU", "RELU6", "RELU_N1_TO_1")
def fuse_activation(node: Node, links: Links) -> Replacement:
    """Uses the option `activation`, which TFLite has."""
    layer = links.sole_producer(links.before_reshape(node.inputs[0]), lambda operator: operator.fuses_activation)
    if not layer or fused_activation(layer) != "NONE" or not keeps_values(node):
        return None
    options = layer.options_as(ActivationOptions)
    if options.clamp != ActivationOptions().clamp:  # The activation would come before the clamp, and not after it.
        return None
    if node.output.dtype is not DType.FLOAT32 and not (node.output.dtype is DType.INT8 and node.output.scale):
        return None
    return merged_into(replace(layer, options=replace(options, activation=cast(Activation, node.op))), node)


@rule("MAXIMUM", "MINIMUM", *CLAMPS)
def fuse_clamp(node: Node, links: Links) -> Replacement:
    """Uses the option `clamp`, which takes any bounds."""
    computed = [tensor for tensor in node.inputs if not tensor.is_constant]
    if len(computed) != 1 or not (bounds := _bounds(node)):
        return None
    layer = links.sole_producer(links.before_reshape(computed[0]), _takes_any_clamp)
    if not layer or layer.output.quantization != node.output.quantization:
        return None
    low, high = (min(max(limit, bounds[0]), bounds[1]) for limit in fused_range(layer))
    options = replace(layer.options_as(ActivationOptions), activation="NONE", clamp=(low, high))
    return merged_into(replace(layer, options=options), node)


def _takes_any_clamp(operator: Operator) -> bool:
    return operator.fuses_activation and operator.kind is not Kind.ELEMENTWISE


def _bounds(node: Node) -> tuple[float, float] | None:
    """Returns the least and greatest stored value that the node lets through, if it changes nothing else."""
    output = node.output
    if output.dtype is not DType.FLOAT32 and not (output.dtype in QUANTIZED and output.scale):
        return None
    if node.op in CLAMPS:
        return bounds_as_stored(CLAMPS[node.op], output) if keeps_values(node) else None
    bound = next(tensor for tensor in node.inputs if tensor.is_constant)
    if bound.size != 1 or not math.isfinite(value := bound.value.item()):
        return None
    return (value, math.inf) if node.op == "MAXIMUM" else (-math.inf, value)
