"""Keeps track of which of the file's tensors a tensor holds, as layers change their layout. `verify` needs that."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.ir.graph import Node
from mcucc.ir.tensor import Array, Tensor


def pass_sources_back(nodes: Sequence[Node]) -> None:
    """If the output of a TRANSPOSE or a RESHAPE holds a tensor of the file, so does its input, in another order."""
    made = {tensor for node in nodes for tensor in node.outputs}
    for node in (node for node in reversed(nodes) if node.op in ("TRANSPOSE", "RESHAPE")):
        source, result = node.inputs[0], node.output
        is_unknown = source in made and source.source_index is None and source.quantization == result.quantization
        if is_unknown and result.source_index is not None:
            order = [int(axis) % result.rank for axis in node.inputs[1].value.flat] if node.op == "TRANSPOSE" else []
            back = tuple(sorted(range(len(order)), key=order.__getitem__)) or tuple(range(result.rank))
            source.source_index = result.source_index
            source.source_moves = (*result.source_moves, (result.shape, back))


def from_source(tensor: Tensor, values: Array) -> Array:
    """Takes the values of the file's tensor, and gives them in this tensor's order and shape."""
    for shape, order in tensor.source_moves:
        values = values.reshape(shape).transpose(order)
    return values.reshape(tensor.shape)
