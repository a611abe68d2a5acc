"""Keeps float16 and quantised weights small in flash, where the file has a DEQUANTIZE before a float layer.

That DEQUANTIZE is first computed at compile time, like any operator on constants. Afterwards, each layer that can read
the stored weights itself gets them back in place of the floats.
"""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import DType, Graph, Node, Tensor
from mcucc.ir.options import GatherOptions, NodeOptions, WeightedOptions
from mcucc.ops import OPERATORS

_NARROW = (DType.FLOAT16, DType.INT8, DType.INT4)


class NarrowWeights:
    def __init__(self) -> None:
        self._folded: dict[int, Node] = {}
        """Each DEQUANTIZE, by the `id` of its float array. That stays the same when it is passed to a subgraph."""

    def note_folded(self, node: Node) -> None:
        if node.op == "DEQUANTIZE" and node.inputs[0].dtype in _NARROW:
            self._folded[id(node.output.data)] = node

    def restore(self, graph: Graph) -> None:
        for node in (node for each in graph.walk() for node in each.nodes if not node.is_custom):
            if _gathers_rows(node) and self._stored(node.inputs[0]).dtype in _NARROW:
                node.op, node.inputs, node.options = "EMBEDDING_LOOKUP", node.inputs[::-1], NodeOptions()
            weights = OPERATORS[node.op].narrow_weights
            if isinstance(node.options, WeightedOptions) and _has_quantized_weights(node):
                node.options = replace(node.options, is_hybrid=True)
            node.inputs = [self._stored(each) if index in weights else each for index, each in enumerate(node.inputs)]

    def _stored(self, weights: Tensor) -> Tensor:
        dequantize = self._folded.get(id(weights.data))
        return dequantize.inputs[0] if dequantize and weights.is_constant else weights


def _has_quantized_weights(node: Node) -> bool:
    positions = OPERATORS[node.op].narrow_weights
    is_float = node.outputs[0].dtype is DType.FLOAT32
    return is_float and any(each.scale for index, each in enumerate(node.inputs) if index in positions)


def _gathers_rows(node: Node) -> bool:
    is_float = node.op == "GATHER" and node.output.dtype is DType.FLOAT32
    return is_float and node.options == GatherOptions(axis=0, batch_dims=0)
