"""TensorFlow's lists of tensors, in which a Keras recurrent layer collects its outputs.

A list of constant length is a tensor whose first axis counts the items. Before a node is checked,
passes/resolve/tensor_lists.py has given each list the type of its items.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from mcucc.ir import Array, DType, Node, Shape
from mcucc.ir.options import GatherOptions
from mcucc.ir.step import CALL_CYCLES, Instruction, Kernel, Read, Step, Update
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.indices import INDEX_NOTE, check_indices
from mcucc.ops.core.operands import require_integers, require_type
from mcucc.ops.core.operator import ANY_TYPE, OPERATORS, Operator, register
from mcucc.targets.target import Target
from mcucc.util.errors import require

PREFIX = "FlexTensorList"
RESERVE, SET_ITEM, LENGTH = (PREFIX + name for name in ("Reserve", "SetItem", "Length"))


def reserved_shape(node: Node) -> Shape:
    """A size that the file leaves open is taken as 1, until the first item that is stored says otherwise."""
    sizes, length = node.inputs
    require_integers(length, "length")
    require(length.size == 1 and sizes.rank <= 1, f"it is given {length} as its length, and {sizes} as a shape")
    item = [1 if size == -1 else size for size in sizes.value.tolist()] if sizes.rank else []
    return (length.value.item(), *item)


def list_shape(node: Node) -> Shape:
    items = node.inputs[0]
    require(items.rank, f"its input is {items}, and needs an axis that counts the items")
    return items.shape


def length_shape(node: Node) -> Shape:
    list_shape(node)
    require(node.output.dtype is DType.INT32, "its output must be int32")
    return ()


def _check_index(node: Node) -> None:
    index = node.inputs[1]
    require(index.dtype is DType.INT32 and index.size == 1, f"its index is {index}, and must be one int32")
    check_indices(index, list_shape(node)[:1])


def item_shape(node: Node) -> Shape:
    _check_index(node)
    return node.inputs[0].shape[1:]


def gathered_shape(node: Node) -> Shape:
    check_indices(node.inputs[1], list_shape(node)[:1])
    return (node.inputs[1].size, *node.inputs[0].shape[1:])


def gathered(node: Node) -> Array:
    return np.take(node.inputs[0].value, node.inputs[1].value, axis=0)


def lower_gather(node: Node, target: Target) -> Iterable[Instruction]:
    return OPERATORS["GATHER"].lower(Node("GATHER", node.inputs[:2], node.outputs, GatherOptions()), target)


def updated_shape(node: Node) -> Shape:
    _check_index(node)
    items, _, item = node.inputs
    require_type(item, "item", items)
    fits = item.shape == items.shape[1:]
    require(fits, f"it stores {item} among items of shape {list(items.shape[1:])}; give all items one shape")
    return items.shape


def updated(node: Node) -> Array:
    items, index, item = node.inputs
    result = items.value.copy()
    result[index.value.item()] = item.value
    return result


def lower_set_item(node: Node, target: Target) -> Iterator[Step]:
    """A loop drops the copy of the whole list, and stores the item in the list that it carries."""
    (items, index, item), output = node.inputs, node.output
    if items.shape[0] == 1 and index.is_constant:
        yield copy(item, output)
        return
    yield copy(items, output)
    yield Step(
        Kernel("portable/control/set_item", stack=64),
        {"length": items.shape[0], "item_bytes": item.nbytes},
        (Read(item), Read(index), Update(output)),
        cycles=CALL_CYCLES + item.nbytes,
        error="INDEX",
    )


# The last input of most is the shape of an item, which the list itself gives.
list_operator = partial(Operator, is_custom=True, types=ANY_TYPE)
register(
    list_operator(
        name=RESERVE,
        types=(DType.INT32, DType.INT64),
        inputs=2,
        constants=(0, 1),
        keeps_type=False,
        shape=reserved_shape,
        fold=lambda node: np.zeros(node.output.shape, node.output.dtype.numpy),
        lower=lambda *_: (),
        note="Each list operator is also read without `Flex` in its name",
    ),
    *(
        list_operator(
            name=PREFIX + name,
            inputs=2,
            shape=list_shape,
            fold=lambda node: node.inputs[0].value,
            lower=lambda node, target: [copy(node.inputs[0], node.output)],
        )
        for name in ("FromTensor", "Stack")
    ),
    *(
        list_operator(name=PREFIX + name, inputs=3, shape=shape, fold=gathered, lower=lower_gather, note=INDEX_NOTE)
        for name, shape in (("GetItem", item_shape), ("Gather", gathered_shape))
    ),
    list_operator(name=SET_ITEM, inputs=3, shape=updated_shape, fold=updated, lower=lower_set_item, note=INDEX_NOTE),
    list_operator(
        name=LENGTH,
        keeps_type=False,
        shape=length_shape,
        fold=lambda node: np.array(node.inputs[0].shape[0]),
        folds_from_shapes=True,
        lower=lambda *_: (),
    ),
)
