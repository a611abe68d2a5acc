"""Subgraphs and loops, for If, Loop, Scan and the recurrent layers that no kernel computes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from mcucc.formats.onnx.builder import Builder, constant
from mcucc.ir import DType, Graph, Node, Tensor, like
from mcucc.util.errors import require

Turn: TypeAlias = Callable[[Tensor, list[Tensor]], tuple[list[Tensor], list[Tensor]]]
"""From the int32 counter and the carried values, to their next values and the items that this turn adds to lists."""


def outer_tensors(*graphs: Graph) -> list[Tensor]:
    """What the subgraphs read from the graph around them. Ours can only be given that as inputs."""
    inner = {tensor for graph in graphs for tensor in (*graph.inputs, *graph.producers())}
    tensors = (tensor for graph in graphs for tensor in graph.tensors())
    return list(dict.fromkeys(tensor for tensor in tensors if tensor not in inner and not tensor.is_constant))


def _unscaled(b: Builder, outputs: Sequence[Tensor]) -> list[Tensor]:
    """Without a scale, so that what goes round a loop or leaves a branch is plain bytes."""
    return [b.scaled(tensor, None) for tensor in outputs]


def repeat(
    b: Builder, turns: int | Callable[[Tensor, list[Tensor]], Tensor], first: Sequence[Tensor], turn: Turn
) -> tuple[list[Tensor], list[Tensor]]:
    """A WHILE. Returns the last values, and the stacked lists.

    `turns` is their number, or else makes the condition from the counter and the values. Then there can be no lists.
    """
    first = [constant(0, DType.INT32), *_unscaled(b, first)]
    counter, *carried = inputs = [like(tensor) for tensor in first]
    with b.apart() as nodes:
        following, items = turn(counter, carried)
        kinds = [[(tensor.dtype, tensor.shape) for tensor in each] for each in (carried, following)]
        require(kinds[0] == kinds[1], f"its body turns {carried} into {following}, and values must keep their shapes")
        lists = [Tensor("", item.dtype, (turns, *item.shape)) for item in items] if isinstance(turns, int) else []
        longer = [_with_item(b, each, counter, item) for each, item in zip(lists, items, strict=True)]
        body = Graph([*inputs, *lists], [b.add(counter, 1), *_unscaled(b, following), *longer], nodes)
    with b.apart() as nodes:
        flag = b.test("LESS", counter, turns) if isinstance(turns, int) else turns(counter, carried)
        condition = Graph(body.inputs, [flag], nodes)
    outer = outer_tensors(body, condition)
    body.inputs = condition.inputs = [*body.inputs, *outer]
    body.outputs += outer
    arguments = [*first, *(b.full(each.shape, 0, each.dtype) for each in lists), *outer]
    outputs = [like(tensor) for tensor in arguments]
    b.nodes.append(
        Node("WHILE", arguments, outputs, origins=(b.origin,), graphs={"cond": condition.copy(), "body": body.copy()})
    )
    return outputs[1 : len(first)], outputs[len(first) :][: len(lists)]


def _with_item(b: Builder, items: Tensor, counter: Tensor, item: Tensor) -> Tensor:
    start = b.pad(b.reshape(counter, (1,)), [(0, item.rank)])
    return b.op("DYNAMIC_UPDATE_SLICE", items, b.reshape(b.scaled(item, None), (1, *item.shape)), start)


def branch(b: Builder, flag: Tensor, sides: Sequence[Callable[[], list[Tensor]]]) -> list[Tensor]:
    """An IF, which takes the first side if the flag is set."""
    graphs = []
    for side in sides:
        with b.apart() as nodes:
            graphs.append(Graph([], _unscaled(b, side()), nodes))
    then, otherwise = graphs
    kinds = [[(tensor.dtype, tensor.shape) for tensor in graph.outputs] for graph in graphs]
    require(kinds[0] == kinds[1], f"one branch gives {then.outputs} and the other {otherwise.outputs}; make them alike")
    then.inputs = otherwise.inputs = outer_tensors(*graphs)
    outputs = [like(tensor) for tensor in then.outputs]
    graphs_by_role = {"then": then.copy(), "else": otherwise.copy()}
    b.nodes.append(Node("IF", [flag, *then.inputs], outputs, origins=(b.origin,), graphs=graphs_by_role))
    return outputs
