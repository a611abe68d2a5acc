"""Reductions over any axes, with ARG_MAX and ARG_MIN."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.fixed_point import short_multiplier
from mcucc.ir.options import ReductionOptions
from mcucc.ir.step import (
    CALL_CYCLES,
    Binding,
    FirstRow,
    Kernel,
    ReadRows,
    RowCount,
    Scratch,
    Step,
    Write,
    WriteRows,
    row_count,
)
from mcucc.kernels.common.c_types import c_type, declarations, initializers, needs, suffix
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.axes import axis_of, integers
from mcucc.ops.core.operands import require_integers
from mcucc.ops.core.operator import (
    NUMBERS,
    PLAIN_INTEGERS,
    QUANTIZED,
    Operator,
    register,
)
from mcucc.ops.core.ranges import (
    unknown_range,
    zero_if_all_zero,
)
from mcucc.ops.core.traits import Gain, Kind, OutputScale
from mcucc.ops.core.walks import Loop, dense_strides, loops, walk
from mcucc.ops.elementwise.formula import Rescaling, centred
from mcucc.targets.target import Goal, Target
from mcucc.util.errors import require


@dataclass(frozen=True)
class Rule:
    """A reduction as C expressions. `total` begins as `start`, and becomes `combine` for each `value`.

    `reduce` does the same in NumPy, for each row of a matrix.
    """

    name: str
    total: DType
    start: str
    combine: str
    reduce: Callable[[Array], Array]
    result: str = "total"
    params: Mapping[str, Any] = field(default_factory=dict)

    def bindings(self, source: Tensor) -> dict[str, Binding]:
        own = {"start": self.start, "combine": self.combine, "result": self.result, "fields": declarations(self.params)}
        header = needs("core/scaling" if "out" in self.params else "core/common")
        return {**own, "T": c_type(source.dtype), "Sum": c_type(self.total), "header": header}


def _axes(node: Node) -> list[int]:
    rank = node.inputs[0].rank
    listed = set(integers(node.inputs[1], "axes", 1 if node.op.startswith("ARG") else None))
    return sorted({axis_of(axis, rank) for axis in listed}) if rank else []


def _count(node: Node) -> int:
    """Returns how many values go into each output."""
    return math.prod(node.inputs[0].shape[axis] for axis in _axes(node))


def _rescaled(rule: Rule, out: Rescaling, offset: int) -> Rule:
    return replace(
        rule,
        name=f"scaled_{rule.name}",
        reduce=lambda rows: out(rule.reduce(rows).astype(np.int64) - offset),
        result="mcucc_rescale(&p->out, total - p->offset)",
        params={"offset": offset, "out": out},
    )


def _sum(node: Node) -> Rule:
    source, count, is_mean = node.inputs[0], max(_count(node), 1), node.op == "MEAN"
    if source.dtype in QUANTIZED:
        spread = max(abs(limit - source.zero_point) for limit in source.dtype.limits)
        require(count * max(spread, 255) <= 1 << 31, f"the sum of {count} values could overflow; reduce in stages")
        out = Rescaling.of(node.output, source.scale / node.output.scale)
        if is_mean:
            bits = min(count.bit_length() - 1, 31 + out.shift)
            out = replace(out, multiplier=(out.multiplier << bits) // count, shift=out.shift - bits)
        plain = Rule("sum", DType.INT32, "0", "total + value", lambda rows: rows.sum(axis=1, dtype=np.int64))
        return _rescaled(plain, out, _count(node) * source.zero_point)
    if source.dtype is DType.FLOAT32:
        rule = Rule("sum", DType.FLOAT32, "0", "total + value", lambda rows: rows.sum(axis=1))
        mean = replace(
            rule,
            name="mean",
            reduce=lambda rows: rule.reduce(rows) / count,
            result="mcucc_divf(total, p->count)",
        )
        return replace(mean, params={"count": float(count)}) if is_mean else rule
    rule = Rule("sum", DType.UINT64, "0", "total + (uint64_t)value", lambda rows: rows.sum(axis=1, dtype=np.int64))
    if not is_mean:
        return rule
    return replace(
        rule,
        name="mean",
        reduce=lambda rows: np.sign(rule.reduce(rows)) * (np.abs(rule.reduce(rows)) // count),
        result="(int64_t)total / p->count",
        params={"count": count},
    )


def _product(node: Node) -> Rule:
    source, output = node.inputs[0], node.output
    if source.dtype is DType.FLOAT32:
        return Rule("product", DType.FLOAT32, "1", "total * value", lambda rows: rows.prod(axis=1))
    if source.dtype in PLAIN_INTEGERS:
        return Rule("product", DType.UINT64, "1", "total * (uint64_t)value", lambda rows: rows.prod(axis=1))

    # Each factor brings its share of the output's scale, which keeps the running product in range.
    require(0 < _count(node) <= 1024, f"it multiplies {_count(node)} quantised values, and can take 1 to 1024")
    out = Rescaling.of(output, source.scale / output.scale ** (1 / _count(node)))
    require(out.shift < 8, "its output's scale is too small for its input's; quantise the model again")

    def scaled(values: Array) -> Array:
        short = short_multiplier(out.multiplier)
        return np.asarray((values * short + (1 << 14 - out.shift)) >> 15 - out.shift).astype(np.int32).astype(np.int64)

    def reduce(rows: Array) -> Array:
        total, *factors = centred(rows, source).T
        for factor in factors:
            total = scaled(total * factor)
        return out.store(scaled(total))

    code, factor = "mcucc_requantize_wide({}, p->out.multiplier, p->out.shift)", "(value - p->zero_point)"
    combine = f"line || i ? {code.format(f'(int64_t)total * {factor}')} : {factor}"
    result = f"mcucc_store(&p->out, {code.format('total')})"
    return Rule("product", DType.INT32, "0", combine, reduce, result, {"zero_point": source.zero_point, "out": out})


def _extreme(node: Node) -> Rule:
    source, output, is_max = node.inputs[0], node.output, node.op == "REDUCE_MAX"
    name, total = "max" if is_max else "min", DType.INT32 if source.dtype in QUANTIZED else source.dtype
    if total is DType.FLOAT32:
        first: float = -math.inf if is_max else math.inf
        start = f"{'-' if is_max else ''}MCUCC_INFINITY"
    else:
        first = source.dtype.limits[0 if is_max else 1]
        start = f"{source.dtype.name}_{'MIN' if is_max else 'MAX'}" if first else "0"
    pick = np.fmax if is_max else np.fmin
    combine = f"MCUCC_COMPARE(value, {'>' if is_max else '<'}, total) ? value : total"
    rule = Rule(name, total, start, combine, lambda rows: pick.reduce(rows, axis=1, initial=first))
    if source.dtype in QUANTIZED and source.scale and output.scale and source.quantization != output.quantization:
        return _rescaled(rule, Rescaling.of(output, source.scale / output.scale), source.zero_point)
    return rule


def _logical(node: Node) -> Rule:
    if node.op == "REDUCE_ALL":
        return Rule("all", DType.INT32, "1", "total && value", lambda rows: np.asarray(rows.all(axis=1)))
    return Rule("any", DType.INT32, "0", "total || value", lambda rows: np.asarray(rows.any(axis=1)))


def _position(node: Node) -> Rule:
    require_integers(node.output, "outputs")
    require(_count(node), f"{node.inputs[0]} has no values along the axis")
    sign, find = (">", np.argmax) if node.op == "ARG_MAX" else ("<", np.argmin)
    combine = f"MCUCC_COMPARE(value, {sign}, values[total * p->step]) ? i : total"
    return Rule(f"{node.op.lower()}_{suffix(node.output.dtype)}", DType.INT32, "0", combine, lambda rows: find(rows, 1))


RULES: dict[str, tuple[Callable[[Node], Rule], tuple[DType, ...]]] = {
    "MEAN": (_sum, NUMBERS),
    "SUM": (_sum, NUMBERS),
    "REDUCE_PROD": (_product, NUMBERS),
    "REDUCE_MAX": (_extreme, NUMBERS),
    "REDUCE_MIN": (_extreme, NUMBERS),
    "REDUCE_ALL": (_logical, (DType.BOOL,)),
    "REDUCE_ANY": (_logical, (DType.BOOL,)),
    "ARG_MAX": (_position, (*NUMBERS, DType.BOOL)),
    "ARG_MIN": (_position, (*NUMBERS, DType.BOOL)),
}
OUTPUT_SCALES: dict[Callable[[Node], Rule], OutputScale] = {
    _position: OutputScale.UNSCALED,
    _logical: OutputScale.NO_INTEGER_FORM,
}


def _rule(node: Node) -> Rule:
    return RULES[node.op][0](node)


def _shape(node: Node) -> Shape:
    _rule(node)
    axes, keeps = _axes(node), isinstance(node.options, ReductionOptions) and node.options.keeps_dims
    sizes = enumerate(node.inputs[0].shape)
    return tuple(1 if axis in axes else size for axis, size in sizes if keeps or axis not in axes)


def _keeps_last_axis(node: Node) -> bool:
    return node.inputs[0].rank - 1 not in _axes(node)


def _reduced(node: Node, values: Array) -> Array:
    axes = _axes(node)
    rows = np.moveaxis(values, axes, range(values.ndim - len(axes), values.ndim))
    return _rule(node).reduce(rows.reshape(node.output.size, _count(node))).astype(node.output.dtype.numpy)


def _lower(node: Node, target: Target) -> Iterator[Step]:
    source, output, axes = node.inputs[0], node.output, _axes(node)
    if not source.size:
        yield copy(Tensor.constant("", _reduced(node, np.empty(source.shape, source.dtype.numpy))), output)
        return
    strides = dense_strides(source.shape)
    taken, kept = (
        loops([source.shape[axis] for axis in group], [strides[axis] for axis in group])
        for group in (axes, [axis for axis in range(source.rank) if axis not in axes])
    )
    is_pooling = kept == [Loop(output.size, (1,))] and row_count(source) > 1 and 1 in axes
    if is_pooling and RULES[node.op][0] in (_sum, _extreme) and source.dtype not in PLAIN_INTEGERS:
        yield _pooling(_rule(node), source, output)
        return

    rule, (*lines, run) = _rule(node), taken or [Loop(1, (0,))]
    rows = row_count(source) if row_count(source) == row_count(output) and 1 not in axes else 1
    line_count = math.prod(loop.size for loop in lines)
    # Each output is written once its values are read, and lies no later than the first of them.
    lead = 0 if output.dtype.itemsize <= source.dtype.itemsize else None
    is_unrolled = target.goal is not Goal.FLASH and run.size >= 8 and RULES[node.op][0] in (_sum, _extreme)
    compares = 3 * (RULES[node.op][0] in (_extreme, _position))
    yield Step(
        Kernel(
            "portable/nn/reduce",
            f"{rule.name}_{suffix(source.dtype)}{'_lines' * bool(lines)}{'_x4' * is_unrolled}",
            {
                **rule.bindings(source),
                "Out": c_type(output.dtype),
                "has_lines": int(bool(lines)),
                "unrolled": int(is_unrolled),
            },
            stack=216 if rule.total is DType.UINT64 else 168,
        ),
        {
            "lines": line_count,
            "run": run.size,
            "step": run.strides[0],
            "output_walk": walk(kept),
            "line_walk": walk(lines),
            **initializers(rule.params),
        },
        (ReadRows(source, lead=lead, in_place=lead == 0), WriteRows(output), RowCount(output.size // rows)),
        cycles=CALL_CYCLES
        + ((5 if is_unrolled else 7) + compares) * source.size
        + output.size * (25 + 25 * ("out" in rule.params) + 20 * line_count * bool(lines)),
        rows=rows,
    )


def _pooling(rule: Rule, source: Tensor, output: Tensor) -> Step:
    """A reduction to one value for each channel needs only a row of the image at a time."""
    height, channels = row_count(source), output.size
    low, high = (-math.inf, math.inf) if output.dtype is DType.FLOAT32 else output.dtype.limits
    image = {"height": height, "width": source.size // height // channels, "channels": channels}
    return Step(
        Kernel(
            "portable/nn/global_pool", f"reduce_{rule.name}_{suffix(source.dtype)}", rule.bindings(source), stack=128
        ),
        {**image, "low": low, "high": high, **initializers(rule.params)},
        (ReadRows(source), Scratch(4 * channels, kept=True), Write(output), FirstRow(), RowCount()),
        cycles=CALL_CYCLES + 7 * source.size // 2 + 50 * channels,
        rows=height,
    )


for _name, (_make, _types) in RULES.items():
    register(
        Operator(
            name=_name,
            types=_types,
            inputs=2,
            constants=(1,),
            keeps_type=_make is not _position,
            rescales=_make in (_sum, _product),
            kind=Kind.REDUCTION if _make in (_sum, _extreme, _logical) else Kind.OTHER,
            output_scale=OUTPUT_SCALES.get(_make, OutputScale.FREE),
            unportable_types=(DType.INT16,) if _make in (_extreme, _position) else (),
            shares_scale=_make is _extreme,
            gain=Gain.ALL if _make in (_sum, _extreme) else Gain.NONE,
            passes_channels=_keeps_last_axis,
            value_range=zero_if_all_zero if _make in (_sum, _extreme) else unknown_range,
            shape=_shape,
            fold=lambda node: _reduced(node, node.inputs[0].value),
            lower=_lower,
        )
    )
