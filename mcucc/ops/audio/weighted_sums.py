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

GROUP, MOST_LANES = 4, 6


def lower(node: Node, target: Target) -> list[Step]:
    """The sums of a full matrix, such as a DCT's, share each value's load."""
    source, matrix = node.inputs[0], node.inputs[1].value
    rows, width = source.shape
    is_full = np.count_nonzero(matrix) > 0.9 * matrix.size
    lanes = max(each for each in range(1, MOST_LANES + 1) if len(matrix) % each == 0) if is_full else 1
    blocks = matrix.reshape(-1, lanes, width)
    used = [np.flatnonzero(block.any(axis=0)) if block.any() else np.zeros(1, int) for block in blocks]
    firsts, lengths = np.array([(each[0], each[-1] + 1 - each[0]) for each in used]).T
    group = GROUP if (lengths + -lengths % GROUP).max() <= width else 1
    lengths += -lengths % group
    firsts = np.minimum(firsts, width - lengths)
    weights = np.concatenate([each.T[at : at + size] for each, at, size in zip(blocks, firsts, lengths, strict=True)])
    params: Params = {
        "width": width,
        "count": len(blocks),
        "spans": table(np.stack([firsts, lengths], 1).astype(np.int16), "spans", "Each one's first value and length."),
        "weights": table(weights, "weights", "By span, then by value, then by sum."),
    }
    kernel = Kernel("portable/audio/weighted_sums", f"f32_{lanes}x{group}", {"lanes": lanes, "group": group}, stack=128)
    cycles = CALL_CYCLES + rows * (16 * len(blocks) + len(weights) * (3 * lanes + 1 + 8 // group))
    return [Step(kernel, params, (Read(source), Write(node.output), rows), cycles, rows * weights.size)]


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
