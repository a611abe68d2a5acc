"""Faster forms of a quantised ADD or SUB, which start from TFLM's steps in its Formula and keep every bit."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import DType, Node
from mcucc.ir.fixed_point import real_multiplier
from mcucc.kernels.common.layers import ADD_SHIFT
from mcucc.ops.core.fused import fused_range
from mcucc.ops.elementwise.common import every_value
from mcucc.ops.elementwise.formula import Formula, Scaling

FRACTION_BITS = 27
MOST_ERROR = 1 / 64
"""In steps of the output. With more, too many elements would take both ways."""


@dataclass(frozen=True)
class Linear:
    """`struct mcucc_linear`."""

    left: int
    right: int
    offset_low: int
    offset_high: int
    margin: int
    sign: int
    bits: int


def operand_bits(dtype: DType) -> int:
    """The fraction bits that TFLM gives the operands."""
    return 15 if dtype is DType.INT16 else ADD_SHIFT


def estimated(node: Node, exact: Formula) -> Formula | None:
    """Returns the formula of runtime_c/portable/elementwise/linear_sum.h, if the scales allow it."""
    dtype, (a, b, out) = node.output.dtype, exact.params.values()
    sign, bits, one = 1 if node.op == "ADD" else -1, operand_bits(dtype), 1 << FRACTION_BITS
    scale = real_multiplier(out.multiplier, out.shift)
    left, right = (round(2**bits * scale * real_multiplier(each.multiplier, each.shift) * one) for each in (a, b))
    # Each factor is off by up to a half, TFLM rounds each operand by up to 1, and its first rounding moves the second.
    farthest = max(abs(limit - each.zero_point) for limit in dtype.limits for each in (a, b))
    error = math.ceil(farthest + (2 * scale + 2.0 ** (out.shift - 1)) * one) + 1
    if max(left, right) >= 1 << 31 or error > MOST_ERROR * one:
        return None
    offset = out.zero_point * one + one // 2 + error - left * a.zero_point - sign * right * b.zero_point
    low_word, high_word = np.array([offset], "<i8").view("<i4").tolist()
    linear = Linear(left, sign * right, low_word, high_word, (2 * error + 1) << 32 - FRACTION_BITS, sign, bits)
    total, (low, high) = "mcucc_linear_sum(a, b, &p->sum, &p->a, &p->b, &p->out)", map(int, fused_range(node))
    params = {"sum": linear, **exact.params}
    if dtype is not DType.UINT8 and (low, high) == dtype.limits:
        name, code, cycles = "linear", f"MCUCC_SATURATE({total}, {8 * dtype.itemsize})", 11
    else:
        name, code, cycles = "bounded", f"mcucc_clamp({total}, p->low, p->high)", 20
        params |= {"low": low, "high": high}
    return Formula(name, code, exact.value, params, "elementwise/linear_sum", cycles)


def negated_scaling(node: Node, exact: Formula) -> Scaling | None:
    """Returns a scaling of its second operand with which an 8-bit SUB is an ADD.

    A negative multiplier rounds a few halves the other way, so all 65,536 pairs are tried.
    """
    a, b, out = exact.params.values()
    negated, values = replace(b, multiplier=-b.multiplier), every_value(node.output)
    sums = out(a(values[:, None], ADD_SHIFT) + negated(values, ADD_SHIFT))
    return negated if np.array_equal(sums, exact.value(values[:, None], values)) else None
