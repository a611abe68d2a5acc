"""Runs an operator at compile time."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, Node
from mcucc.ops.core.operator import OPERATORS


def folded_values(node: Node) -> list[Array]:
    """Returns the value of each output, in that output's type and shape. The operator must have a `fold`."""
    fold = OPERATORS[node.op].fold
    assert fold
    with np.errstate(all="ignore"):
        values = fold(node)
        return [
            np.asarray(value).astype(tensor.dtype.numpy, order="C").reshape(tensor.shape)
            for tensor, value in zip(node.outputs, values if isinstance(values, list) else [values], strict=True)
        ]
