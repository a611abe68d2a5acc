"""TREES: the sum of decision trees, for forests and boosted trees.

Its inputs after the first are the tables of runtime_c/portable/nn/trees.h, with the thresholds as floats. Only a reader
makes it, and sees to it that each table's entries are in range and that no branch leads back to itself.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mcucc.ir import Array, DType, Node, Shape
from mcucc.ir.options import TreeOptions
from mcucc.ir.step import CALL_CYCLES, Field, Kernel, Read, Step, Write
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target


def _shape(node: Node) -> Shape:
    return *node.inputs[0].shape[:-1], node.options_as(TreeOptions).scores


def _in_order(values: Array) -> Array:
    """Returns integers that compare as these floats do."""
    bits = values.view(np.int32)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def _lower(node: Node, target: Target) -> Iterator[Step]:
    source, output = node.inputs[0], node.output
    roots, columns, features, thresholds, children, leaves = (tensor.value for tensor in node.inputs[1:])
    types = {
        "Node": np.min_scalar_type(-max(len(children), len(leaves))),
        "Column": np.min_scalar_type(output.shape[-1]),
        "Feature": np.min_scalar_type(2 * source.shape[-1]),
    }
    rows = source.size // source.shape[-1]
    params: dict[str, Field] = {
        "rows": rows,
        "depth": source.shape[-1],
        "scores": output.shape[-1],
        "trees": len(roots),
        "width": leaves.shape[1],
        "roots": roots.astype(types["Node"]),
        "columns": columns.astype(types["Column"]),
        "features": features.astype(types["Feature"]),
        "thresholds": _in_order(thresholds),
        "children": children.astype(types["Node"]),
        "leaves": leaves,
    }
    variant = "_".join(str(8 * each.itemsize) for each in types.values())
    height = math.log2(1 + len(children) / len(roots))  # If the trees are balanced.
    yield Step(
        Kernel("portable/nn/trees", variant, {name: f"{each}_t" for name, each in types.items()}, stack=96),
        params,
        (Read(source), Write(output)),
        cycles=CALL_CYCLES + rows * len(roots) * (25 + round(28 * height) + 12 * leaves.shape[1]),
    )


register(
    Operator(
        name="TREES",
        is_internal=True,
        types=(DType.FLOAT32,),
        inputs=7,
        constants=(1, 2, 3, 4, 5, 6),
        shape=_shape,
        lower=_lower,
    )
)
