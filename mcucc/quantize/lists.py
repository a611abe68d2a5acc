"""Replaces TensorFlow's list operators, which no interpreter runs, by those of TFLite.

Resolving has made each list a tensor whose first axis counts the items.
"""

from __future__ import annotations

from mcucc.ir import DType, Graph, Node, Tensor, like
from mcucc.ir.options import GatherOptions
from mcucc.ops.control.lists import PREFIX, SET_ITEM
from mcucc.passes.editing import int32_constant, reshape


def replace_lists(graph: Graph) -> None:
    for each in graph.walk():
        each.nodes = [new for node in each.nodes for new in _in_tflite(node)]


def _in_tflite(node: Node) -> list[Node]:
    if node.op == SET_ITEM:
        return _set_item(node)
    if node.op in (PREFIX + "GetItem", PREFIX + "Gather"):
        items, given = node.inputs[:2]
        indices, taken = Tensor("", given.dtype, (given.size,)), like(node.output, (given.size, *items.shape[1:]))
        gather = Node("GATHER", [items, indices], [taken], GatherOptions(), node.origins)
        return [reshape(given, indices, node.origins), gather, reshape(taken, node.output, node.origins)]
    if node.op in (PREFIX + "FromTensor", PREFIX + "Stack"):
        return [reshape(node.inputs[0], node.output, node.origins)]
    return [node]


def _set_item(node: Node) -> list[Node]:
    items, index, item = node.inputs
    first, start = (Tensor("", DType.INT32, (size,)) for size in (1, items.rank))
    update = like(item, (1, *item.shape))
    return [
        reshape(index, first, node.origins),
        Node("PAD", [first, int32_constant([(0, item.rank)])], [start], origins=node.origins),
        reshape(item, update, node.origins),
        Node("DYNAMIC_UPDATE_SLICE", [items, update, start], node.outputs, origins=node.origins),
    ]
