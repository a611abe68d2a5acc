"""Fuses a RELU that stands alone into the layer before it, where it only clamps."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from mcucc.ir import DType, Node, like
from mcucc.ir.options import Activation, ActivationOptions
from mcucc.ops.core.fused import fused_activation
from mcucc.passes.editing import keeps_values, reshape, with_tensors
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("RELU", "RELU6", "RELU_N1_TO_1")
def fuse_activation(node: Node, links: Links) -> Replacement:
    layer = links.sole_producer(links.before_reshape(node.inputs[0]), lambda operator: operator.fuses_activation)
    if not layer or fused_activation(layer) != "NONE" or not keeps_values(node):
        return None
    if node.output.dtype is not DType.FLOAT32 and not (node.output.dtype is DType.INT8 and node.output.scale):
        return None
    fused = replace(layer.options_as(ActivationOptions), activation=cast(Activation, node.op))
    if layer.output.shape == node.output.shape:
        return [with_tensors(layer, layer.inputs, node.output, node, options=fused)]
    output = like(layer.output)
    return [
        with_tensors(layer, layer.inputs, output, node, options=fused),
        reshape(output, node.output, node.origins),
    ]
