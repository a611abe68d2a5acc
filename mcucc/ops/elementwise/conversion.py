"""QUANTIZE, DEQUANTIZE, CAST and FAKE_QUANT."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.options import FakeQuantOptions
from mcucc.ir.step import Step
from mcucc.kernels.common.copy import copy
from mcucc.kernels.common.weights import as_float
from mcucc.ops.core.operator import NUMBERS, QUANTIZED
from mcucc.ops.core.ranges import (
    zero_if_all_zero,
)
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.common import elementwise, formula_of
from mcucc.ops.elementwise.formula import Formula, Rescaling, centred, round_half_away, saturated
from mcucc.targets.target import Target
from mcucc.util.errors import require

f32 = np.float32


@dataclass(frozen=True)
class Quantizer:
    """`struct mcucc_quantizer`."""

    scale: float
    inverse: float
    offset: float
    zero_point: int


def _from_float(output: Tensor) -> Formula:
    scale, zero_point, bits = output.scale, output.zero_point, 8 * output.dtype.itemsize
    require(1e-37 < scale < 1e37, f"its output has the scale {scale:g}; quantise the model again")
    steps = f"mcucc_quantize(&p->to, a, {bits})"
    return Formula(
        "quantize",
        f"mcucc_clamp({steps}, 0, 255)" if output.dtype is DType.UINT8 else f"MCUCC_SATURATE({steps}, {bits})",
        lambda a: saturated(round_half_away(a / f32(scale)) + zero_point, output.dtype),
        {"to": Quantizer(scale, 1 / scale, zero_point + 0.5 + (3 << bits + 1), zero_point)},
        "elementwise/quantize",
        cycles=10,
    )


def _requantization(source: Tensor, output: Tensor) -> Formula:
    out = Rescaling.of(output, source.scale / output.scale)
    return Formula(
        "requantize",
        "mcucc_rescale(&p->out, (int32_t)((uint32_t)a - (uint32_t)p->zero_point))",
        lambda a: out(centred(a, source)),
        {"zero_point": source.zero_point, "out": out},
        "core/scaling",
        cycles=20,
    )


def _quantize(node: Node) -> Formula:
    source = node.inputs[0]
    return _from_float(node.output) if source.dtype is DType.FLOAT32 else _requantization(source, node.output)


def _check_quantize(node: Node) -> Iterator[str]:
    source, output = node.inputs[0], node.output
    if output.dtype not in (*QUANTIZED, DType.INT32) or (source.dtype, output.dtype) == (DType.FLOAT32, DType.INT32):
        yield f"{source.dtype} cannot be quantised to {output.dtype}"
    for tensor in (source, output):
        if tensor.dtype is DType.INT32 and (not tensor.scale or tensor.zero_point):
            yield "an int32 tensor needs a scale, and a zero point of 0"


def _dequantize(node: Node) -> Formula:
    source = node.inputs[0]
    if source.dtype is DType.FLOAT16:
        return Formula("widen", "mcucc_half_to_float(a)", lambda a: a.astype(f32), header="core/float_math", cycles=12)
    return Formula(
        "dequantize",
        "(float)(a - p->zero_point) * p->scale",
        lambda a: centred(a, source).astype(f32) * f32(source.scale),
        {"zero_point": source.zero_point, "scale": source.scale},
        cycles=4,
    )


def _check_dequantize(node: Node) -> Iterator[str]:
    if node.output.dtype is not DType.FLOAT32:
        yield f"its output is {node.output.dtype}, and must be float32"


def _fold_dequantize(node: Node) -> Array:
    source = node.inputs[0]
    return as_float(source).value if source.is_per_channel else formula_of(node).value(source.value)


def _cast(node: Node) -> Formula:
    source, output = node.inputs[0].dtype, node.output.dtype
    if source is DType.FLOAT16:
        return _dequantize(node)
    if output is DType.BOOL:
        return Formula("nonzero", "MCUCC_COMPARE(a, !=, 0)", lambda a: a != 0)
    if source is not DType.FLOAT32 or output is DType.FLOAT32:
        return Formula("cast", "a", lambda a: a)
    # C leaves it open what becomes of a float that does not fit. As on x86, a narrow type wraps.
    wide, bits = (DType.INT32, 31) if output.limits[1] < 1 << 31 else (DType.INT64, 63)
    return Formula(
        "cast",
        f"MCUCC_COMPARE(a, >, -0x1p{bits}f) && a < 0x1p{bits}f ? ({wide}_t)a : {str(wide).upper()}_MIN",
        lambda a: np.where(np.abs(a) < 2.0**bits, a, -(2.0**bits)).astype(wide.numpy),
        cycles=10,
    )


def _cast_as_copy(node: Node, formula: Formula, target: Target) -> Step | None:
    """A change of sign alone keeps every bit."""
    source, output = node.inputs[0], node.output
    are_integers = {source.dtype.numpy.kind, output.dtype.numpy.kind} == {"i", "u"}
    return copy(source, output) if are_integers and source.dtype.itemsize == output.dtype.itemsize > 1 else None


_CASTABLE = (*NUMBERS, DType.UINT16, DType.UINT64, DType.BOOL)


def _check_cast(node: Node) -> Iterator[str]:
    source, output = node.inputs[0].dtype, node.output.dtype
    if output not in ((DType.FLOAT32,) if source is DType.FLOAT16 else _CASTABLE):
        yield f"{source} cannot be cast to {output}"


def _fake_quantize(node: Node) -> Formula:
    """The range is nudged so that zero is one of its steps."""
    options = node.options_as(FakeQuantOptions)
    low, high, bits = f32(options.low), f32(options.high), options.bits
    require(2 <= bits <= 16, f"it has {bits} bits, and needs 2 to 16")
    first, last = int(options.has_narrow_range), (1 << bits) - 1
    scale = (high - low) / f32(last - first)
    require(1e-37 < scale < 1e37, f"its range, from {low:g} to {high:g}, is of no use")
    zero = int(np.clip(round_half_away(np.asarray(first - low / scale)), first, last))
    low, high, inverse = f32(first - zero) * scale, f32(last - zero) * scale, 1 / scale
    return Formula(
        "fake_quantize",
        "mcucc_fake_quantize(a, p->low, p->high, p->scale, p->inverse)",
        lambda a: round_half_away((np.clip(a, low, high) - low) * inverse).astype(f32) * scale + low,
        {"low": float(low), "high": float(high), "scale": float(scale), "inverse": float(inverse)},
        "elementwise/fake_quantize",
        cycles=30,
    )


elementwise(
    "QUANTIZE",
    _quantize,
    types=(*QUANTIZED, DType.FLOAT32, DType.INT32),
    keeps_type=False,
    rescales=True,
    output_scale=OutputScale.FREE,
    value_range=zero_if_all_zero,
    check=_check_quantize,
)
elementwise(
    "DEQUANTIZE",
    _dequantize,
    types=(*QUANTIZED, DType.FLOAT16, DType.INT4),
    keeps_type=False,
    rescales=True,
    check=_check_dequantize,
    fold=_fold_dequantize,
)
elementwise(
    "CAST",
    _cast,
    types=(*_CASTABLE, DType.FLOAT16),
    keeps_type=False,
    is_copy=lambda node: node.inputs[0].dtype is node.output.dtype,
    check=_check_cast,
    tuned=_cast_as_copy,
)
elementwise("FAKE_QUANT", _fake_quantize, types=(DType.FLOAT32,))
