"""The model as plain values, which every stage before lowering reads and writes."""

from mcucc.ir.dtype import DType
from mcucc.ir.graph import ABSENT, Graph, Model, Node, Origin, Signature
from mcucc.ir.tensor import Array, Quantization, Shape, Tensor, like

__all__ = [
    "ABSENT",
    "Array",
    "DType",
    "Graph",
    "Model",
    "Node",
    "Origin",
    "Quantization",
    "Shape",
    "Signature",
    "Tensor",
    "like",
]
