"""What the rewrites share for changing a graph."""

from __future__ import annotations

from mcucc.graph import Node, Origin, Shape, Tensor


def like(tensor: Tensor, shape: Shape | None = None) -> Tensor:
    """A new tensor for a node to write, with the type and quantisation of this one."""
    return Tensor(tensor.name, tensor.dtype, tensor.shape if shape is None else shape, tensor.quantization)


def reshape(source: Tensor, target: Tensor, origins: tuple[Origin, ...]) -> Node:
    """A copy, which the planner turns into a view where it can."""
    return Node("RESHAPE", [source], [target], {"new_shape": target.shape}, origins)


def merged_origins(*nodes: Node) -> tuple[Origin, ...]:
    """The first node's come first, since a report names a layer by them."""
    return tuple(dict.fromkeys(origin for node in nodes for origin in node.origins))
