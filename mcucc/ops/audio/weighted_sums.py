"""WEIGHTED_SUMS multiplies rows by a matrix that is mostly zeros, such as that of mel bands.

Unlike FULLY_CONNECTED it adds in one order on every CPU, so that a chip's features equal the host's.
"""

from __future__ import annotations

import numpy as np

from mcucc.ir import DType, Node
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write, table
from mcucc.kernels.common.steps import Params
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target

GROUP = 4


def lower(node: Node, target: Target) -> list[Step]:
    source, matrix = node.inputs[0], node.inputs[1].value
    rows, width = source.shape
    used = [np.flatnonzero(row) if row.any() else np.zeros(1, int) for row in matrix]
    firsts, lengths = np.array([(each[0], each[-1] + 1 - each[0]) for each in used]).T
    group = GROUP if (lengths + -lengths % GROUP).max() <= width else 1
    lengths += -lengths % group
    firsts = np.minimum(firsts, width - lengths)
    weights = np.concatenate([row[at : at + size] for row, at, size in zip(matrix, firsts, lengths, strict=True)])
    params: Params = {
        "width": width,
        "sums": len(matrix),
        "spans": table(np.stack([firsts, lengths], 1).astype(np.int16), "spans", "Each sum's first value and length."),
        "weights": table(weights, "weights", "Those of each sum in turn."),
    }
    kernel = Kernel("portable/audio/weighted_sums", f"f32_{group}", {"group": group}, stack=96)
    cycles = CALL_CYCLES + rows * (14 * len(matrix) + (4 + 6 // group) * len(weights))
    return [Step(kernel, params, (Read(source), Write(node.output), rows), cycles, rows * len(weights))]


register(
    Operator(
        name="WEIGHTED_SUMS",
        is_internal=True,
        types=(DType.FLOAT32,),
        inputs=2,
        constants=(1,),
        shape=lambda node: (node.inputs[0].shape[0], node.inputs[1].shape[0]),
        lower=lower,
    )
)
