"""Passes shapes and constants into the subgraphs of WHILE and IF."""

from __future__ import annotations

from mcucc.ir import Graph, Node, Tensor
from mcucc.util.errors import require


def separate_invariants(graph: Graph) -> None:
    """Removes each value that a loop never changes from its outputs, and moves it to the end of its inputs."""
    names: dict[Tensor, Tensor] = {}
    for node in graph.nodes:
        node.inputs = [names.get(tensor, tensor) for tensor in node.inputs]
        if node.op == "WHILE" and node.graphs:
            names |= _separate(node)
    graph.outputs = [names.get(tensor, tensor) for tensor in graph.outputs]


def _separate(node: Node) -> dict[Tensor, Tensor]:
    """Returns the input that stands for each output that was removed."""
    condition, body = node.graphs["cond"], node.graphs["body"]
    if len({len(each) for each in (node.inputs, node.outputs, condition.inputs, body.inputs, body.outputs)}) > 1:
        return {}

    def is_invariant(index: int) -> bool:
        before, after = node.inputs[index], node.outputs[index]
        alike = (before.dtype, before.quantization) == (after.dtype, after.quantization) and not before.is_variable
        return alike and body.inputs[index] is body.outputs[index]

    order = sorted(range(len(node.inputs)), key=is_invariant)
    names = {node.outputs[index]: node.inputs[index] for index in order if is_invariant(index)}
    for tensors in (node.inputs, condition.inputs, body.inputs):
        tensors[:] = [tensors[index] for index in order]
    for tensors in (node.outputs, body.outputs):
        tensors[:] = [tensors[index] for index in order[: len(order) - len(names)]]
    return names


def bind_arguments(node: Node) -> None:
    """Gives the subgraphs' inputs the shapes of the node's inputs. Constants that never change move inside."""
    own = 1 if node.op == "IF" else 0
    carried = len(node.outputs) if node.op == "WHILE" else 0
    arguments = node.inputs[own:]
    moves = [index >= carried and tensor.is_constant for index, tensor in enumerate(arguments)]
    for role, graph in node.graphs.items():
        fits = [tensor.dtype for tensor in graph.inputs] == [tensor.dtype for tensor in arguments]
        require(fits, f"its subgraph {role!r} takes {graph.inputs}, and is given {arguments}")
        for inner, outer, moved in zip(graph.inputs, arguments, moves, strict=True):
            adopt(inner, outer, with_value=moved)
        graph.inputs = [tensor for tensor in graph.inputs if not tensor.is_constant]
    node.inputs[own:] = [tensor for tensor, moved in zip(arguments, moves, strict=True) if not moved]


def adopt(target: Tensor, source: Tensor, *, with_value: bool) -> None:
    """Gives `target` the shape of `source`, whose bytes it receives when a subgraph is called or returns."""
    target.shape, target.is_variable = source.shape, False
    target.data = source.data if with_value else None
    if not target.quantization or target.is_per_channel:
        target.quantization = source.quantization
