"""TOPK_V2."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc.ir import Array, Node, Shape
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.axes import integer
from mcucc.ops.core.operands import require_integers, require_type
from mcucc.ops.core.operator import NUMBERS, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.targets.target import Target
from mcucc.util.errors import require


def _shapes(node: Node) -> list[Shape]:
    source, k, (values, indices) = node.inputs[0], integer(node.inputs[1], "count"), node.outputs
    require_type(values, "values", source)
    require_integers(indices, "indices")
    require(source.rank and 0 <= k <= source.shape[-1], f"{source} has no {k} greatest values along its last axis")
    require(source.shape[-1] - 1 <= indices.dtype.limits[1], f"the indices into {source} do not fit {indices.dtype}")
    return [(*source.shape[:-1], k)] * 2


def _fold(node: Node) -> list[Array]:
    values = node.inputs[0].value
    falling = -values if values.dtype.kind == "f" else ~values
    indices = np.argsort(falling, kind="stable")[..., : node.output.shape[-1]]
    return [np.take_along_axis(values, indices, -1), indices]


def _lower(node: Node, target: Target) -> Iterator[Step]:
    source, (values, indices) = node.inputs[0], node.outputs
    depth, k = source.shape[-1], values.shape[-1]
    types = {"T": c_type(source.dtype), "Index": c_type(indices.dtype)}
    yield Step(
        Kernel("portable/nn/top_k", f"{suffix(source.dtype)}_{suffix(indices.dtype)}", types, stack=112),
        None,
        (Read(source), Write(values), Write(indices), source.size // depth, depth, k),
        cycles=CALL_CYCLES + 15 * source.size + 5 * values.size * k,
    )


register(
    Operator(
        name="TOPK_V2",
        types=NUMBERS,
        inputs=2,
        outputs=2,
        constants=(1,),
        keeps_type=False,
        output_scale=OutputScale.SAME,
        shape=_shapes,
        fold=_fold,
        lower=_lower,
    )
)
