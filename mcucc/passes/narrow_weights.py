"""Lets a float layer read float16 or quantised weights as they are stored, in place of their DEQUANTIZE."""

from __future__ import annotations

from mcucc.graph import DType, Node, Tensor

_NARROW = (DType.FLOAT16, DType.INT8, DType.INT4)

# For each operator, the input that it computes on and those that are its weights.
_OPERANDS = {
    "CONV_2D": (0, (1,)),
    "DEPTHWISE_CONV_2D": (0, (1,)),
    "FULLY_CONNECTED": (0, (1,)),
    "TRANSPOSE_CONV": (2, (1,)),
}


class NarrowWeights:
    def __init__(self) -> None:
        self._stored: dict[Tensor, Tensor] = {}

    def note_folded(self, node: Node) -> None:
        if node.op == "DEQUANTIZE" and node.inputs[0].dtype in _NARROW:
            self._stored[node.output] = node.inputs[0]

    def substitute(self, node: Node) -> None:
        source, weights = _OPERANDS.get(node.op, (0, ()))
        if weights and node.inputs[source].dtype is DType.FLOAT32:
            node.inputs = [
                self._stored.get(tensor, tensor) if index in weights else tensor
                for index, tensor in enumerate(node.inputs)
            ]
