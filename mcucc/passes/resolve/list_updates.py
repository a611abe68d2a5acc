"""Finds the converter's spelling of `list[i] = item`, whose two slices have no fixed shape.

    CONCATENATION(SLICE(list, 0, [i, -1, ...]), item, SLICE(list, [i + 1, 0, ...], -1))

becomes the operator that sets one item of a list. Nothing has been checked yet when this runs.
"""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType, Graph, Node, Tensor, like
from mcucc.ir.options import ConcatenationOptions, CustomOptions, SqueezeOptions
from mcucc.ops.control.lists import SET_ITEM
from mcucc.passes.editing import merged_origins

Producers = dict[Tensor, Node]


def recover_list_updates(graph: Graph) -> None:
    producers = graph.producers()
    graph.nodes = [new for node in graph.nodes for new in _update(node, producers) or [node]]


def _update(node: Node, producers: Producers) -> list[Node] | None:
    if not _is(node, "CONCATENATION", 3) or node.options_as(ConcatenationOptions).axis != 0:
        return None
    head, item, tail = producers.get(node.inputs[0]), node.inputs[1], producers.get(node.inputs[2])
    if not (head and tail and _is(head, "SLICE", 3) and _is(tail, "SLICE", 3)):
        return None
    sizes, starts = producers.get(head.inputs[2]), producers.get(tail.inputs[1])
    if not (sizes and starts and _is(sizes, "CONCATENATION", 2) and _is(starts, "CONCATENATION", 2)):
        return None
    whole = head.inputs[0]
    fillers = ((head.inputs[1], 0), (sizes.inputs[1], -1), (starts.inputs[1], 0), (tail.inputs[2], -1))
    index, following = _scalar(sizes.inputs[0], producers), producers.get(_scalar(starts.inputs[0], producers))
    if (
        tail.inputs[0] is not whole
        or item.shape[:1] != (1,)
        or index.dtype is not DType.INT32
        or not all(_is_all(tensor, value) for tensor, value in fillers)
        or not (following and _is(following, "ADD", 2))
        or not (following.inputs[0] is index and _is_all(following.inputs[1], 1))
    ):
        return None
    squeezed, origins = like(item), merged_origins(node, head, tail)
    return [
        Node("SQUEEZE", [item], [squeezed], SqueezeOptions(axes=(0,)), origins),
        Node(SET_ITEM, [whole, index, squeezed], node.outputs, CustomOptions(), origins),
    ]


def _is(node: Node, op: str, inputs: int) -> bool:
    return node.op == op and not node.is_custom and (len(node.inputs), len(node.outputs)) == (inputs, 1)


def _is_all(tensor: Tensor, value: int) -> bool:
    return tensor.is_constant and bool(np.all(tensor.value == value))


def _scalar(vector: Tensor, producers: Producers) -> Tensor:
    node = producers.get(vector)
    return node.inputs[0] if node and node.op in ("RESHAPE", "EXPAND_DIMS") and node.inputs else vector
