"""The analysis of value ranges: what is known at compile time about the values in each channel of a tensor."""

from __future__ import annotations

from collections.abc import Mapping

from mcucc.ir import Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.core.fused import fused_range
from mcucc.ops.core.operator import QUANTIZED
from mcucc.ops.core.ranges import Range
from mcucc.passes.dead_nodes import has_effects


def passes_channels(node: Node) -> bool:
    """Whether each channel of the output is computed from that channel of the inputs alone."""
    computed = [tensor for tensor in node.operands if not tensor.is_constant]
    if len(node.outputs) != 1 or not computed or has_effects(node):
        return False
    if not all(tensor.rank and tensor.size for tensor in (*computed, node.output)):
        return False
    if any(tensor.is_per_channel for tensor in (*node.operands, node.output)):
        return False
    return OPERATORS[node.op].passes_channels(node)


def output_range(node: Node, known: Mapping[Tensor, Range]) -> Range:
    """Returns the range of a node's output. An input that is not in `known` may hold any value."""
    operator, result = OPERATORS[node.op], Range.unknown(node.output)
    if node.output.dtype in QUANTIZED and passes_channels(node):
        result = operator.value_range(node, lambda tensor: known.get(tensor) or Range.unknown(tensor))
    return result.clamped(*fused_range(node)) if operator.fuses_activation else result
