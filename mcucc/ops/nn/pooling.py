"""AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mcucc import kernels
from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import PoolOptions
from mcucc.ir.step import FirstRow, Kernel, ReadRows, ReadWindow, RowCount, Scratch, Step, Write, WriteRows
from mcucc.kernels.common.c_types import c_type, needs, suffix
from mcucc.kernels.common.forms import is_global
from mcucc.kernels.common.layers import AveragePool, Axis, MaxPool, Spatial
from mcucc.ops.core.fused import check_fused
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.ranges import (
    same_range,
)
from mcucc.ops.core.traits import Kind, OutputScale
from mcucc.ops.nn.sliding import axes, image_shape, spatial
from mcucc.targets.target import Target
from mcucc.util.errors import require


@dataclass(frozen=True)
class Rule:
    """A pool as C expressions. `total` begins as `start`, and becomes `combine` for each of the `size` values."""

    name: str
    start: str
    combine: str
    result: str = "total"


_GREATER = "MCUCC_COMPARE(value, >, total) ? value : total"
INTEGER_RULES = {
    "AVERAGE_POOL_2D": Rule(
        "average", "0", "total + value", "(total > 0 ? total + size / 2 : total - size / 2) / size"
    ),
    "MAX_POOL_2D": Rule("max", "INT32_MIN", _GREATER),
}
FLOAT_RULES = {
    "AVERAGE_POOL_2D": Rule("average", "0", "total + value", "mcucc_divf(total, size)"),
    "MAX_POOL_2D": Rule("max", "-MCUCC_INFINITY", _GREATER),
    "L2_POOL_2D": Rule("l2", "0", "total + value * value", "mcucc_sqrtf(mcucc_divf(total, size))"),
}
LAYERS = {"AVERAGE_POOL_2D": AveragePool, "MAX_POOL_2D": MaxPool}


def pool_axes(node: Node) -> tuple[Axis, Axis]:
    return axes(node, *node.options_as(PoolOptions).window)


def shape(node: Node) -> Shape:
    rows, columns = pool_axes(node)
    source = node.inputs[0]
    if node.op == "AVERAGE_POOL_2D" and source.dtype is not DType.FLOAT32:
        size = min(rows.kernel, rows.input) * min(columns.kernel, columns.input)
        require(
            size << 8 * source.dtype.itemsize <= 1 << 31, f"the sum of {size} values could overflow; pool in stages"
        )
    return image_shape(node, rows, columns, source.shape[3])


def kernel(source: str, node: Node) -> Kernel:
    dtype = node.output.dtype
    rule, total = (FLOAT_RULES, "mcucc_f32") if dtype is DType.FLOAT32 else (INTEGER_RULES, "mcucc_s32")
    bindings = {"T": c_type(dtype), "Sum": total, "fields": "", **vars(rule[node.op])}
    if node.op == "L2_POOL_2D":
        bindings["math"] = needs("core/float_math")
    return Kernel(source, f"{rule[node.op].name}_{suffix(dtype)}", bindings, stack=144)


def _global_step(node: Node, layer: Spatial) -> Step:
    """A pool over the whole image keeps running totals, and so needs only one input row at a time."""
    (low, high), channels = layer.clamp, layer.input_channels
    return Step(
        kernel("portable/nn/global_pool", node),
        {"height": layer.rows.input, "width": layer.columns.input, "channels": channels, "low": low, "high": high},
        (ReadRows(layer.input), Scratch(4 * channels, kept=True), Write(layer.output), FirstRow(), RowCount()),
        cycles=7 * layer.input.size // 2 + 40 * channels,
        rows=layer.rows.input,
    )


def _window_step(node: Node, layer: Spatial) -> Step:
    low, high = layer.clamp
    return Step(
        kernel("portable/nn/pool", node),
        {**layer.geometry, "channels": layer.input_channels, "low": low, "high": high},
        (ReadWindow(layer.input, layer.rows.window), WriteRows(layer.output), FirstRow(), RowCount()),
        cycles=layer.output.size * (25 + layer.rows.kernel * (10 + 9 * layer.columns.kernel)),
        rows=layer.rows.output,
        batches=layer.batches,
    )


def lower(node: Node, target: Target) -> Iterator[Step]:
    layer = spatial(node, *pool_axes(node))
    if node.op in LAYERS and (tuned := kernels.tuned(LAYERS[node.op](**vars(layer)), target)):
        yield tuned
    elif is_global(layer):
        yield _global_step(node, layer)
    else:
        pooled = f"{layer.input_channels} channel{'s' * (layer.input_channels > 1)} of {layer.input.dtype}"
        yield replace(_window_step(node, layer), missed=f"no tuned kernel pools {pooled} in windows of {layer.taps}")


for _name in FLOAT_RULES:
    _integers = (DType.INT8, DType.INT16, DType.UINT8) if _name in INTEGER_RULES else ()
    register(
        Operator(
            name=_name,
            types=(*_integers, DType.FLOAT32),
            kind=Kind.POOL,
            fuses_activation=True,
            output_scale=OutputScale.SAME if _integers else OutputScale.NO_INTEGER_FORM,
            passes_channels=lambda node: True,
            value_range=same_range,
            check=check_fused,
            shape=shape,
            lower=lower,
        )
    )
