"""AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mcucc import kernels
from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import PoolOptions
from mcucc.ir.step import CALL_CYCLES, FirstRow, Kernel, ReadRows, ReadWindow, RowCount, Scratch, Step, Write, WriteRows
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
from mcucc.targets.target import Goal, Target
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
MOST_UNROLLED_TAPS, MOST_UNROLLED_SIDE = 16, 8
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


def _is_small(layer: Spatial) -> bool:
    return layer.taps <= MOST_UNROLLED_TAPS and max(layer.rows.kernel, layer.columns.kernel) <= MOST_UNROLLED_SIDE


def _small_step(node: Node, layer: Spatial) -> Step:
    """For integers. The kernel is compiled for the window's size, and for the number of channels if they are few."""
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    general, are_few = kernel("portable/nn/small_pool", node), channels < 4
    flags = {"padded": layer.is_padded, "clamped": tuple(layer.clamp) != layer.output.dtype.limits}
    bindings = {**general.bindings, "height": rows.kernel, "width": columns.kernel}
    bindings |= {"channels": channels if are_few else "p->channels", **{f"is_{k}": int(v) for k, v in flags.items()}}
    size = f"{rows.kernel}x{columns.kernel}{f'x{channels}' * are_few}"
    variant = "_".join([general.variant, size, *(name for name, holds in flags.items() if holds)])
    is_average = node.op == "AVERAGE_POOL_2D"
    each = 3 + layer.taps * (2 if is_average else 4) + 8 * is_average + 6 * flags["clamped"]
    row = 20 + 15 * rows.kernel + columns.output * (8 + 20 * layer.is_padded + channels * each)
    return replace(
        _window_step(node, layer),
        kernel=Kernel(general.source, variant, bindings, stack=208, code_bytes=500 + 60 * layer.taps),
        cycles=layer.batches * (CALL_CYCLES + rows.output * row),
    )


def lower(node: Node, target: Target) -> Iterator[Step]:
    layer = spatial(node, *pool_axes(node))
    if node.op in LAYERS and (tuned := kernels.tuned(LAYERS[node.op](**vars(layer)), target)):
        yield tuned
    elif is_global(layer):
        yield _global_step(node, layer)
    elif layer.input.dtype is not DType.FLOAT32 and target.goal is not Goal.FLASH and _is_small(layer):
        yield _small_step(node, layer)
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
