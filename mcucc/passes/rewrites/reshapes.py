"""Makes a RESHAPE of everything that leaves the bytes as they are, and one RESHAPE of several."""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.passes.editing import keeps_values, merged_origins, reshape
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("EXPAND_DIMS", "SQUEEZE")
def spell_as_reshape(node: Node, links: Links) -> Replacement:
    return [reshape(node.inputs[0], node.output, node.origins)]


@rule("PAD", "PADV2", "SLICE", "STRIDED_SLICE", "TILE", "BROADCAST_TO", "PACK", "UNPACK", "CAST")
def drop_whole_copy(node: Node, links: Links) -> Replacement:
    source = node.inputs[0]
    if len(node.outputs) > 1 or node.output.size != source.size or not keeps_values(node):
        return None
    if not all(tensor.is_constant for tensor in node.operands[1:]):
        return None
    if node.op == "STRIDED_SLICE" and (node.inputs[3].value < 0).any():
        return None
    if node.op in ("PAD", "PADV2") and node.inputs[1].value.any():
        return None
    return [reshape(source, node.output, node.origins)]


@rule("RESHAPE")
def merge_reshapes(node: Node, links: Links) -> Replacement:
    first = links.producer(node.inputs[0], "RESHAPE")
    return [reshape(first.inputs[0], node.output, merged_origins(node, first))] if first else None


@rule(*OPERATORS)
def skip_idle_reshapes(node: Node, links: Links) -> Replacement:
    def original(tensor: Tensor) -> Tensor:
        copy = links.producer(tensor, "RESHAPE")
        return copy.inputs[0] if copy and copy.inputs[0].shape == tensor.shape and keeps_values(copy) else tensor

    inputs = [original(tensor) for tensor in node.inputs]
    return None if inputs == node.inputs else [replace(node, inputs=inputs)]
