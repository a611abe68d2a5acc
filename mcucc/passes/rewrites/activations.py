"""Fuses a RELU that stands alone into the layer before it, where it only clamps."""

from __future__ import annotations

from mcucc.ir import DType, Node, like
from mcucc.passes.editing import keeps_values, reshape, rewired
from mcucc.passes.families import CONVOLUTIONS, POOLS
from mcucc.passes.rewrites.rules import Links, Replacement, rule

_CLAMPING = (*CONVOLUTIONS, *POOLS, "FULLY_CONNECTED", "ADD", "SUB", "MUL")


@rule("RELU", "RELU6", "RELU_N1_TO_1")
def fuse_activation(node: Node, links: Links) -> Replacement:
    layer = links.sole_producer(links.unshaped(node.inputs[0]), *_CLAMPING)
    if not layer or layer.options["fused_activation_function"] != "NONE" or not keeps_values(node):
        return None
    if node.output.dtype is not DType.FLOAT32 and not (node.output.dtype is DType.INT8 and node.output.scale):
        return None
    if layer.output.shape == node.output.shape:
        return [rewired(layer, layer.inputs, node.output, node, fused_activation_function=node.op)]
    output = like(layer.output)
    return [
        rewired(layer, layer.inputs, output, node, fused_activation_function=node.op),
        reshape(output, node.output, node.origins),
    ]
