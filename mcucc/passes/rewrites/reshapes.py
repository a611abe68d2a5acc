"""Makes a RESHAPE of everything that leaves the bytes as they are, and one RESHAPE of several."""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.passes.editing import keeps_values, merged_origins, reshape
from mcucc.passes.rewrites.rules import Links, Replacement, any_operator, rule


@rule(lambda operator: operator.name != "RESHAPE")
def replace_copy(node: Node, links: Links) -> Replacement:
    """An operator that happens to change nothing, such as a SLICE of the whole tensor, becomes a RESHAPE."""
    return [reshape(main_input(node), node.output, node.origins)] if OPERATORS[node.op].is_copy(node) else None


@rule("RESHAPE")
def merge_reshapes(node: Node, links: Links) -> Replacement:
    first = links.producer(node.inputs[0], "RESHAPE")
    return [reshape(first.inputs[0], node.output, merged_origins(node, first))] if first else None


@rule(any_operator)
def skip_unchanged_reshapes(node: Node, links: Links) -> Replacement:
    def original(tensor: Tensor) -> Tensor:
        copy = links.producer(tensor, "RESHAPE")
        return copy.inputs[0] if copy and copy.inputs[0].shape == tensor.shape and keeps_values(copy) else tensor

    inputs = [original(tensor) for tensor in node.inputs]
    return None if inputs == node.inputs else [replace(node, inputs=inputs)]
