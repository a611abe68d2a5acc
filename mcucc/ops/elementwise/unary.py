"""Functions of one tensor. On 8 bits each is a table, and on 16 bits most are interpolated in one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType, Node, Quantization
from mcucc.ir.options import BucketizeOptions, GeluOptions, LeakyReluOptions
from mcucc.ops.core.operands import check_symmetric, require_integers
from mcucc.ops.core.operator import BYTE_TYPES, QUANTIZED
from mcucc.ops.core.ranges import (
    unknown_range,
    zero_if_all_zero,
)
from mcucc.ops.core.traits import Gain, OutputScale
from mcucc.ops.elementwise import activations
from mcucc.ops.elementwise.common import elementwise
from mcucc.ops.elementwise.formula import Formula
from mcucc.util.errors import require

f32 = np.float32
SIGNED = (DType.INT32, DType.INT64)


def _function(name: str, value: Callable[[Array], Array], cycles: int, code: str = "") -> Formula:
    return Formula(name, code or f"mcucc_{name}f(a)", value, header="core/float_math", cycles=cycles)


def _clamp(low: float, high: float) -> Formula:
    formula = _function("clamp", lambda a: np.clip(a, low, high), 8, "mcucc_clampf(a, p->low, p->high)")
    return replace(formula, params={"low": low, "high": high})


def _erfc(a: Array) -> Array:
    return np.fromiter(map(math.erfc, a.flat), f32).reshape(a.shape)


def _gelu(a: Array) -> Array:
    return np.asarray(0.5 * a * _erfc(np.asarray(-a * math.sqrt(0.5))))


def _tanh_gelu(a: Array) -> Array:
    return np.asarray(0.5 * a * (1 + np.tanh(0.797884561 * (a + 0.044715 * a * a * a))))


FLOAT = {
    "ABS": _function("fabs", np.abs, 1),
    "NEG": _function("neg", np.negative, 1, "-a"),
    "SIGN": Formula(
        "sign", "MCUCC_COMPARE(a, >, 0) - MCUCC_COMPARE(a, <, 0)", lambda a: 1 * (a > 0) - (a < 0), cycles=10
    ),
    "SQUARE": _function("square", np.square, 1, "a * a"),
    "SQRT": _function("sqrt", np.sqrt, 20),
    "RSQRT": _function("rsqrt", lambda a: 1 / np.sqrt(a), 35, "1.0f / mcucc_sqrtf(a)"),
    "EXP": _function("exp", np.exp, 34),
    "LOG": _function("log", np.log, 70),
    "SIN": _function("sin", np.sin, 100),
    "COS": _function("cos", np.cos, 100),
    "FLOOR": _function("floor", np.floor, 20),
    "CEIL": _function("ceil", np.ceil, 20),
    "ROUND": _function("rint", np.rint, 35),
    "LOGISTIC": _function("logistic", lambda a: 1 / (1 + np.exp(-a)), 36),
    "TANH": _function("tanh", np.tanh, 39),
    "ELU": _function("elu", lambda a: np.where(a < 0, np.exp(a) - 1, a), 23, "a < 0.0f ? mcucc_expm1f(a) : a"),
    "ERF": _function("erf", lambda a: 1 - _erfc(a), 74, "1.0f - mcucc_erfcf(a)"),
    "GELU": _function("gelu", _gelu, 75, "0.5f * a * mcucc_erfcf(-0.707106781f * a)"),
    "SILU": _function("silu", lambda a: a / (1 + np.exp(-a)), 37, "a * mcucc_logisticf(a)"),
    "HARD_SWISH": _function(
        "hard_swish", lambda a: a * np.clip(a + 3, 0, 6) / 6, 12, "a * mcucc_clampf(a + 3.0f, 0.0f, 6.0f) * (1.0f / 6)"
    ),
    "RELU": _function("relu", lambda a: np.maximum(a, 0), 4, "mcucc_fmaxf(a, 0.0f)"),
    **{name: _clamp(*bounds) for name, bounds in activations.CLAMPS.items() if name != "RELU"},
}
_TANH_GELU = _function("tanh_gelu", _tanh_gelu, 43, "a * mcucc_logisticf(a * (1.59576912f + 0.0713548163f * a * a))")

# {U} is unsigned, so that an overflow wraps.
INTEGER = {
    "ABS": Formula("abs", "a < 0 ? 0 - ({U})a : ({U})a", np.abs),
    "NEG": Formula("neg", "0 - ({U})a", np.negative),
    "SIGN": FLOAT["SIGN"],
    "SQUARE": Formula("square", "({U})a * ({U})a", np.square),
}
INTERPOLATED = ("EXP", "LOG", "ELU", "GELU", "HARD_SWISH")
"""The functions that are smooth enough to be interpolated, on int16, in a table of 512 steps."""
UNPORTABLE = {
    **dict.fromkeys(("NEG", "SIGN", "SQUARE", "SQRT", "EXP", "LOG", "SIN", "COS", "FLOOR", "CEIL", "ROUND"), QUANTIZED),
    **dict.fromkeys(("ELU", "HARD_SWISH", "RELU_0_TO_1", "RELU_N1_TO_1"), (DType.INT16,)),
}
FIXED_OUTPUTS = {
    name: {
        DType.INT8: Quantization.per_tensor(2.0**-bits, zero_point),
        DType.UINT8: Quantization.per_tensor(2.0**-bits, zero_point + 128),
        DType.INT16: Quantization.per_tensor(2.0**-15),
    }
    for name, (_, bits, zero_point) in activations.SIGMOIDS.items()
}
"""TFLM takes these for granted. mcucc also accepts others."""


def _float(node: Node) -> Formula:
    if node.op == "LEAKY_RELU":
        alpha = node.options_as(LeakyReluOptions).alpha
        formula = _function("leaky_relu", lambda a: np.where(a > 0, a, a * alpha), 5, "a > 0.0f ? a : a * p->alpha")
        return replace(formula, params={"alpha": float(alpha)})
    return _TANH_GELU if node.options == GeluOptions(is_approximate=True) else FLOAT[node.op]


def _formula(node: Node) -> Formula:
    dtype = node.output.dtype
    if dtype is DType.FLOAT32:
        return _float(node)
    if dtype in SIGNED:
        return replace(INTEGER[node.op], code=INTEGER[node.op].code.format(U=f"u{dtype}_t"))
    if node.op in activations.PIECEWISE:
        return activations.piecewise(node)
    return (activations.tabulated if dtype in BYTE_TYPES else activations.int16_formula)(node, _float(node).value)


def _check(node: Node) -> Iterator[str]:
    if node.op not in activations.PIECEWISE:
        yield from check_symmetric(node.inputs[0], node.output)


def _bucketize(node: Node) -> Formula:
    require_integers(node.output, "outputs")
    boundaries = np.array(node.options_as(BucketizeOptions).boundaries, f32)
    require((np.diff(boundaries) >= 0).all() and not np.isnan(boundaries).any(), "its boundaries are not in order")
    return Formula(
        "bucketize",
        "mcucc_bucket(p->boundaries, p->count, (float)a)",
        lambda a: np.searchsorted(boundaries, a.astype(f32), "right"),
        {"count": len(boundaries), "boundaries": boundaries},
        "elementwise/bucket",
        cycles=20 + 15 * len(boundaries).bit_length(),
    )


for _name in (*FLOAT, "LEAKY_RELU"):
    _has_int16 = _name in (*activations.PIECEWISE, *activations.OWN_INT16_KERNELS, *INTERPOLATED)
    elementwise(
        _name,
        _formula,
        types=(*(QUANTIZED if _has_int16 else BYTE_TYPES), DType.FLOAT32, *(SIGNED if _name in INTEGER else ())),
        is_internal=_name in ("ERF", "SILU"),
        rescales=True,
        output_scale=OutputScale.FIXED if _name in FIXED_OUTPUTS else OutputScale.FREE,
        fixed_outputs=FIXED_OUTPUTS.get(_name, {}),
        unportable_types=UNPORTABLE.get(_name, ()),
        shares_scale=_name == "RELU6",
        gain=Gain.ALL if _name in ("RELU", "LEAKY_RELU", "ABS") else Gain.NONE,
        value_range=zero_if_all_zero if _name in (*activations.PIECEWISE, "HARD_SWISH") else unknown_range,
        check=_check,
        difference=activations.DIFFERENCES.get(_name, ""),
    )
elementwise("BUCKETIZE", _bucketize, types=(DType.FLOAT32, *SIGNED), keeps_type=False)
