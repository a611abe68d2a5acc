"""What the rewrites share for changing a graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mcucc.ir import Array, Node, Origin, Quantization, Tensor, like
from mcucc.ir.options import NodeOptions, ReshapeOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input

# Without a bound, merging a chain of nodes would take time with the square of its length.
MAX_ORIGINS = 32


def reshape(source: Tensor, target: Tensor, origins: tuple[Origin, ...]) -> Node:
    """Returns a RESHAPE. It costs nothing where the planner can give both tensors the same address."""
    return Node("RESHAPE", [source], [target], ReshapeOptions(shape=target.shape), origins)


def transpose(source: Tensor, order: Sequence[int], target: Tensor, origins: tuple[Origin, ...]) -> Node:
    return Node("TRANSPOSE", [source, int32_constant(order)], [target], origins=origins)


def transpose_order(node: Node) -> list[int]:
    """Returns, for each output axis of a TRANSPOSE, the input axis that it is."""
    return [int(axis) % node.output.rank for axis in node.inputs[1].value.ravel()]


def merged_origins(*nodes: Node) -> tuple[Origin, ...]:
    """Returns the file's operators that these nodes stand for. A report names a layer by the first."""
    return tuple(dict.fromkeys(origin for node in nodes for origin in node.origins))[:MAX_ORIGINS]


def with_tensors(
    node: Node, inputs: list[Tensor], output: Tensor, *absorbed: Node, options: NodeOptions | None = None
) -> Node:
    """Returns a copy of the node with other inputs and output. It also stands for the `absorbed` nodes."""
    origins = merged_origins(node, *absorbed)
    return replace(node, inputs=inputs, outputs=[output], options=options or node.options, origins=origins)


def merged_into(layer: Node, absorbed: Node) -> list[Node]:
    """Returns the nodes with which `layer` writes the output of a later node, whose work it has taken over."""
    if layer.output.shape == absorbed.output.shape:
        return [with_tensors(layer, layer.inputs, absorbed.output, absorbed)]
    output = like(layer.output)
    return [with_tensors(layer, layer.inputs, output, absorbed), reshape(output, absorbed.output, absorbed.origins)]


def with_data(tensor: Tensor, data: Array, quantization: Quantization | None = None) -> Tensor:
    """Returns a new constant of the same type, and by default the same quantisation."""
    data = np.asarray(data, tensor.dtype.numpy, order="C")
    return Tensor(tensor.name, tensor.dtype, data.shape, quantization or tensor.quantization, data)


def int32_constant(values: ArrayLike) -> Tensor:
    return Tensor.constant("", np.array(values, np.int32))


def keeps_values(node: Node) -> bool:
    """Whether the main input's stored values mean the same in every output."""
    source = main_input(node)
    alike = all((each.dtype, each.quantization) == (source.dtype, source.quantization) for each in node.outputs)
    return alike and not source.is_per_channel


def outputs_for(node: Node, data: Array) -> list[Array]:
    """Returns the outputs that a node which only moves values would give if `data` were its main input."""
    fold, source = OPERATORS[node.op].fold, main_input(node)
    assert fold
    results = fold(
        replace(node, inputs=[Tensor.constant("", data) if each is source else each for each in node.inputs])
    )
    return results if isinstance(results, list) else [results]
