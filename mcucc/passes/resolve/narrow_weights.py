"""Lets a float layer read float16 or quantised weights as they are stored, in place of their folded DEQUANTIZE."""

from __future__ import annotations

from mcucc.ir import DType, Graph, Node, Tensor
from mcucc.ir.options import GatherOptions, NodeOptions

_NARROW = (DType.FLOAT16, DType.INT8, DType.INT4)

# The inputs that each operator can take narrow.
_WEIGHTS = {
    "CONV_2D": (1,),
    "DEPTHWISE_CONV_2D": (1,),
    "FULLY_CONNECTED": (1,),
    "TRANSPOSE_CONV": (1,),
    "EMBEDDING_LOOKUP": (1,),
    "CONV_3D": (1,),
    "CONV_3D_TRANSPOSE": (1,),
    "BATCH_MATMUL": (1,),
    "SVDF": (1, 2),
    "RNN": (1, 2),
    "UNIDIRECTIONAL_SEQUENCE_RNN": (1, 2),
    "BIDIRECTIONAL_SEQUENCE_RNN": (1, 2, 5, 6),
    "LSTM": (*range(1, 9), 16),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (*range(1, 9), 16),
    "BIDIRECTIONAL_SEQUENCE_LSTM": (*range(1, 9), 16, *range(18, 26), 33),
}


class NarrowWeights:
    def __init__(self) -> None:
        self._folded: dict[int, Node] = {}
        """By the identity of the float array, which stays the same when it is passed to a subgraph."""

    def note_folded(self, node: Node) -> None:
        if node.op == "DEQUANTIZE" and node.inputs[0].dtype in _NARROW:
            self._folded[id(node.output.data)] = node

    def restore(self, graph: Graph) -> None:
        for node in (node for each in graph.walk() for node in each.nodes if not node.is_custom):
            if _gathers_rows(node) and self._stored(node.inputs[0]).dtype in _NARROW:
                node.op, node.inputs, node.options = "EMBEDDING_LOOKUP", node.inputs[::-1], NodeOptions()
            weights = _WEIGHTS.get(node.op, ())
            node.inputs = [self._stored(each) if index in weights else each for index, each in enumerate(node.inputs)]

    def _stored(self, weights: Tensor) -> Tensor:
        dequantize = self._folded.get(id(weights.data))
        return dequantize.inputs[0] if dequantize and weights.is_constant else weights


def _gathers_rows(node: Node) -> bool:
    is_float = node.op == "GATHER" and node.output.dtype is DType.FLOAT32
    return is_float and node.options == GatherOptions(axis=0, batch_dims=0)
