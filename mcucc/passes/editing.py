"""What the rewrites share for changing a graph."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mcucc.ir import Array, Node, Origin, Quantization, Tensor
from mcucc.ir.options import NodeOptions, ReshapeOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input

# Without a bound, merging a chain of nodes would take time with the square of its length.
MAX_ORIGINS = 32


def reshape(source: Tensor, target: Tensor, origins: tuple[Origin, ...]) -> Node:
    """A copy, which the planner turns into a view where it can."""
    return Node("RESHAPE", [source], [target], ReshapeOptions(shape=target.shape), origins)


def merged_origins(*nodes: Node) -> tuple[Origin, ...]:
    """The first node's come first, since a report names a layer by them."""
    return tuple(dict.fromkeys(origin for node in nodes for origin in node.origins))[:MAX_ORIGINS]


def rewired(
    node: Node, inputs: list[Tensor], output: Tensor, *absorbed: Node, options: NodeOptions | None = None
) -> Node:
    """The same operator between other tensors, which now stands for the `absorbed` nodes too."""
    origins = merged_origins(node, *absorbed)
    return replace(node, inputs=inputs, outputs=[output], options=options or node.options, origins=origins)


def with_data(tensor: Tensor, data: Array, quantization: Quantization | None = None) -> Tensor:
    """A new constant of the same type, and by default the same quantisation."""
    data = np.asarray(data, tensor.dtype.numpy, order="C")
    return Tensor(tensor.name, tensor.dtype, data.shape, quantization or tensor.quantization, data)


def int32_constant(values: ArrayLike) -> Tensor:
    return Tensor.constant("", np.array(values, np.int32))


def keeps_values(node: Node) -> bool:
    """Whether the main input's stored values mean the same in every output."""
    source = main_input(node)
    alike = all((each.dtype, each.quantization) == (source.dtype, source.quantization) for each in node.outputs)
    return alike and not source.is_per_channel


def applied(node: Node, data: Array) -> list[Array]:
    """What a node that only moves values would make of these, in place of its main input."""
    fold, source = OPERATORS[node.op].fold, main_input(node)
    assert fold
    results = fold(
        replace(node, inputs=[Tensor.constant("", data) if each is source else each for each in node.inputs])
    )
    return results if isinstance(results, list) else [results]
