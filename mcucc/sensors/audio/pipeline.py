"""Collects the nodes of a front end or a detector, one after another."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, DType, Node, Origin, Shape, Tensor, like
from mcucc.ir.options import ActivationOptions, NodeOptions, ReductionOptions
from mcucc.ops.audio.sliding_window import SlidingWindowOptions
from mcucc.passes.editing import reshape


class Pipeline:
    def __init__(self, name: str) -> None:
        """Reports show `name` where they would show an operator of the model's file."""
        self.origins = (Origin(name, 0),)
        self.nodes: list[Node] = []

    def add(self, op: str, inputs: list[Tensor | Array], output: Tensor, options: NodeOptions | None = None) -> Tensor:
        tensors = [each if isinstance(each, Tensor) else Tensor.constant(op.lower(), each) for each in inputs]
        self.nodes.append(Node(op, tensors, [output], options or NodeOptions(), self.origins))
        return output

    def reshaped(self, values: Tensor, shape: Shape) -> Tensor:
        self.nodes.append(reshape(values, like(values, shape), self.origins))
        return self.nodes[-1].output

    def combined(self, op: str, values: Tensor, other: Tensor | Array | float) -> Tensor:
        """An elementwise operator with two operands."""
        operand = other if isinstance(other, Tensor) else np.asarray(other, values.dtype.numpy)
        options = NodeOptions() if op in ("MINIMUM", "MAXIMUM") else ActivationOptions()
        return self.add(op, [values, operand], like(values), options)

    def greatest(self, values: Tensor) -> Tensor:
        axes = np.arange(values.rank, dtype=np.int32)
        return self.add("REDUCE_MAX", [values, axes], like(values, ()), ReductionOptions())

    def latest(self, values: Tensor, shape: Shape, count: int, first: int, period: int) -> Tensor:
        """The last `count` values of a tensor, as far as `shape` holds them. See `SlidingWindowOptions`."""
        options = SlidingWindowOptions(count=count, first=first, period=period)
        return self.add("SLIDING_WINDOW", [values], like(values, shape), options)


def floats(*shape: int) -> Tensor:
    return Tensor("features", DType.FLOAT32, shape)
