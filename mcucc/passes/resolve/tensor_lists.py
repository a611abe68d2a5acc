"""Gives TensorFlow's lists the type and shape of a tensor that holds their items one after another.

The file says only that a list is a `variant`. Its type is that of the items which are stored in it or taken from it,
often in another subgraph. So the tensors through which one list passes are first collected in a group.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import ABSENT, DType, Graph, Node, Tensor
from mcucc.ops import OPERATORS
from mcucc.ops.control.lists import LENGTH, PREFIX, RESERVE, SET_ITEM
from mcucc.passes.resolve.constraints import size_causes
from mcucc.util.errors import Unsupported


@dataclass(eq=False)
class _Group:
    tensors: list[Tensor]
    is_shape_open: bool = True
    """No operator has yet stored or read an item, so the items' shape may still change."""


class TensorLists:
    def __init__(self, graph: Graph) -> None:
        self._groups: dict[Tensor, _Group] = {}
        for each in graph.walk():
            for node in each.nodes:
                if node.is_custom and (flex := f"Flex{node.op}").startswith(PREFIX) and flex in OPERATORS:
                    node.op = flex
            _reserve_for_each_use(each)
        nodes = [node for each in graph.walk() for node in each.nodes]
        for node in nodes:
            for one, other in _handed_on(node):
                if _is_list(one) and _is_list(other):
                    self._join(one, other)
        items = {self._group(each): item for node in nodes for each, item in _lists_and_items(node) if _is_list(each)}
        for group, item in items.items():
            for tensor in group.tensors:
                tensor.dtype, tensor.quantization, tensor.data = item.dtype, item.quantization, None
                tensor.shape, tensor.dynamic_axes = (), (0,)

    def bind(self, node: Node) -> None:
        """The first item that is stored in a new list decides its shape, which the file often leaves open."""
        if not _is_list_operator(node) or node.op in (RESERVE, LENGTH):
            return
        for tensor in (*node.inputs, *node.outputs):
            if (group := self._groups.get(tensor)) and group.is_shape_open:
                group.is_shape_open = False
                if node.op == SET_ITEM:
                    _fit(group, node.inputs[2])

    def _group(self, tensor: Tensor) -> _Group:
        return self._groups.setdefault(tensor, _Group([tensor]))

    def _join(self, one: Tensor, other: Tensor) -> None:
        small, large = sorted((self._group(one), self._group(other)), key=lambda group: len(group.tensors))
        if small is not large:
            large.tensors += small.tensors
            self._groups |= dict.fromkeys(small.tensors, large)


def _fit(group: _Group, item: Tensor) -> None:
    """Only the tensors that have been resolved have a length yet. Those with data are still all zeros."""
    for tensor in group.tensors:
        shape = (*tensor.shape[:1], *item.shape)
        if tensor.rank and tensor.shape != shape:
            for cause in size_causes(tensor, shape):
                raise Unsupported(cause)
            tensor.shape = shape
            if tensor.is_constant:
                tensor.data = np.zeros(shape, tensor.dtype.numpy)


def _reserve_for_each_use(graph: Graph) -> None:
    """The converter lets loops share one empty list, though they may store items of different shapes."""
    reserves = {tensor: node for tensor, node in graph.producers().items() if node.op == RESERVE and _is_list(tensor)}
    nodes = []
    for node in graph.nodes:
        for position, tensor in enumerate(node.inputs):
            if tensor in reserves:
                node.inputs[position] = replace(tensor)
                reserve = reserves[tensor]
                nodes.append(replace(reserve, inputs=list(reserve.inputs), outputs=[node.inputs[position]]))
        nodes.append(node)
    graph.nodes = nodes


def _is_list(tensor: Tensor) -> bool:
    return tensor.dtype is DType.VARIANT and tensor is not ABSENT


def _is_list_operator(node: Node) -> bool:
    return node.is_custom and node.op.startswith(PREFIX)


def _handed_on(node: Node) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields the pairs of tensors that are the same list, if they are lists. Their counts are checked later."""
    if _is_list_operator(node):
        yield from zip(node.inputs[:1], node.outputs, strict=False)
    for role, graph in node.graphs.items():
        yield from zip(node.inputs[node.op == "IF" :], graph.inputs, strict=False)
        if role != "cond":
            yield from zip(graph.outputs, node.outputs, strict=False)
    if node.op == "WHILE":
        yield from zip(node.inputs, node.outputs, strict=False)


def _lists_and_items(node: Node) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields the list that an operator works on, with a tensor that has the type of its items."""
    if not _is_list_operator(node) or node.op in (RESERVE, LENGTH) or not (node.inputs and node.outputs):
        return
    first, output = node.inputs[0], node.output
    if node.op == SET_ITEM:
        yield first, node.inputs[-1]
    else:
        yield (first, output) if _is_list(first) else (output, first)
