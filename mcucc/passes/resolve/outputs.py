"""Gives each of the model's outputs a tensor of its own in the arena."""

from __future__ import annotations

from mcucc.ir import Graph, Origin, like
from mcucc.passes.editing import reshape


def separate_outputs(graph: Graph) -> None:
    """A constant, a variable, an input or a repeated output is copied."""
    unclaimed = {tensor for node in graph.nodes for tensor in node.outputs if not tensor.is_variable}
    for position, tensor in enumerate(graph.outputs):
        if tensor in unclaimed:
            unclaimed.remove(tensor)
        else:
            graph.outputs[position] = like(tensor)
            graph.nodes.append(reshape(tensor, graph.outputs[position], (Origin("OUTPUT", position),)))
