"""Functions of one quantised tensor, with TFLM's bits where it has the function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array, DType, Node
from mcucc.ir.fixed_point import ACTIVATION_BOUNDS, requantize, short_multiplier
from mcucc.ir.options import LeakyReluOptions
from mcucc.ops.elementwise import fixed_functions as fixed
from mcucc.ops.elementwise.common import every_value
from mcucc.ops.elementwise.formula import Formula, Rescaling, centred, multiplier_for, round_half_away, saturated

Function: TypeAlias = Callable[[Array], Array]
f32 = np.float32

CLAMPS = {name: bounds for name, bounds in ACTIVATION_BOUNDS.items() if name != "NONE"} | {"RELU_0_TO_1": (0.0, 1.0)}
PIECEWISE = (*CLAMPS, "LEAKY_RELU", "ABS", "NEG")
"""The functions that are a straight line on each side of zero."""
OWN_INT16_KERNELS = ("LOGISTIC", "TANH", "RSQRT")
"""The curves for which TFLM has a special int16 algorithm. The others are interpolated in a table."""

# Each with the fraction bits and the zero point of its int8 output.
SIGMOIDS = {"LOGISTIC": (fixed.logistic, 8, -128), "TANH": (fixed.tanh, 7, 0)}
_SIGMOID_DIFFERENCE = (
    "TFLM overflows at a huge input scale (from 8 for int8, and 5.3 for int16), and takes the usual scale for an int8 "
    "output whatever the file says. mcucc gives the function's value"
)
DIFFERENCES = {
    "RELU6": "TFLM ignores the scale of a quantised output. mcucc requantises",
    "LOGISTIC": _SIGMOID_DIFFERENCE,
    "TANH": _SIGMOID_DIFFERENCE,
    "RSQRT": "TFLM fails on a quantised input below zero. mcucc gives the greatest value, as for zero",
}


def piecewise(node: Node) -> Formula:
    source, output = node.inputs[0], node.output
    alpha = node.options.alpha if isinstance(node.options, LeakyReluOptions) else 0
    slopes = {"ABS": (1, -1), "NEG": (-1, -1), "LEAKY_RELU": (1, alpha)}.get(node.op, (1, 1))
    bounds = np.array(CLAMPS.get(node.op, (-math.inf, math.inf)), f32) / f32(output.scale)
    low, high = centred(saturated(round_half_away(bounds) + output.zero_point, output.dtype), output).tolist()
    above, below = (
        Rescaling(*multiplier_for(source.scale * abs(slope) / output.scale), output.zero_point, low, high)
        for slope in slopes
    )
    # ABS takes the magnitude before it scales. A falling line is otherwise a rising one, negated.
    inner, outer = (-1, 1) if node.op == "ABS" else (1, -1 if slopes[1] < 0 else 1)

    def value(a: Array) -> Array:
        x = centred(a, source)
        lower = below.store(outer * requantize(inner * x, below.multiplier, below.shift))
        return np.where(x >= 0, above(x), lower) if node.op != "NEG" else lower

    x = "(a - p->zero_point)"
    scaled = f"{outer} * mcucc_requantize({inner} * {x}, p->below.multiplier, p->below.shift)"
    code = f"{x} >= 0 && p->is_bent ? mcucc_rescale(&p->above, {x}) : mcucc_store(&p->below, {scaled})"
    name = "absolute" if inner < 0 else "falling" if outer < 0 else "rising"
    if source.dtype is not DType.INT16:
        return _table(value(every_value(source)), node)
    params = {"zero_point": source.zero_point, "is_bent": int(node.op != "NEG"), "above": above, "below": below}
    return Formula(name, code, value, params, "core/scaling", cycles=22)


def _table(entries: Array, node: Node) -> Formula:
    table = saturated(entries, node.output.dtype)
    return Formula("table", "p->table[(uint8_t)a]", lambda a: table[a.view(np.uint8)], {"table": table})


def tabulated(node: Node, function: Function) -> Formula:
    source, output = node.inputs[0], node.output
    steps = centred(every_value(source), source)
    exact = {"LOGISTIC": _sigmoid, "TANH": _sigmoid, "HARD_SWISH": _hard_swish, "RSQRT": _rsqrt_table}.get(node.op)
    entries = exact(node, steps) if exact else None
    if entries is None:
        real = np.asarray(function(steps.astype(f32) * f32(source.scale)), f32)
        entries = round_half_away(real * (1 / f32(output.scale))) + output.zero_point
    return _table(entries, node)


def has_usual_output(node: Node) -> bool:
    """Whether a LOGISTIC or TANH gives int8 on the scale that converters choose, and that TFLM takes for granted."""
    output, (_, bits, zero_point) = node.output, SIGMOIDS[node.op]
    return output.dtype is DType.INT8 and output.zero_point == zero_point and _is_near(output.scale, -bits)


def _sigmoid(node: Node, steps: Array) -> Array | None:
    source, (function, bits, zero_point) = node.inputs[0], SIGMOIDS[node.op]
    if not has_usual_output(node) or source.scale >= 8:
        return None
    multiplier, shift = multiplier_for(source.scale * 2**27)
    radius = math.floor(15 * 2.0 ** (27 - shift))
    inside = np.where(np.abs(steps) < radius, steps, 0)
    results = fixed.rounding_shift(function(requantize(inside, multiplier, shift)), 31 - bits) + zero_point
    return np.where(np.abs(steps) < radius, results, 128 * np.sign(steps))


def _is_near(scale: float, exponent: int) -> bool:
    return scale > 0 and abs(math.log2(scale) - exponent) < 1e-3


def _hard_swish(node: Node, steps: Array) -> Array | None:
    """Follows TFLM's 16-bit arithmetic: the rescaled input, times a ramp that goes from 0 at -3 to 1 at 3."""
    fine = node.inputs[0].scale / 128
    (gain, gain_shift), (ramp_gain, ramp_shift) = (
        (short_multiplier(multiplier), shift)
        for multiplier, shift in map(multiplier_for, (fine / node.output.scale, fine / (3 / 32768)))
    )
    if gain_shift > 0:
        return None

    def shifted(values: Array, shift: int) -> Array:
        return np.clip(values << shift, -32768, 32767) if shift > 0 else fixed.rounding_shift(values, -shift)

    early = max(ramp_shift - 1, 0)
    ramp = shifted(fixed.high_multiply(shifted(steps << 7, early), ramp_gain, 15), ramp_shift - early)
    product = ((ramp + 32768) >> 1) * fixed.high_multiply(steps << 7, gain, 15)
    return shifted(np.sign(product) * (np.abs(product) >> 15), gain_shift) + node.output.zero_point


def _rsqrt_scaling(node: Node) -> Rescaling:
    return Rescaling.of(node.output, 2.0**-20 / (math.sqrt(node.inputs[0].scale) * node.output.scale))


def _rsqrt_table(node: Node, steps: Array) -> Array:
    results = _rsqrt_scaling(node)(fixed.inverse_sqrt_q20(np.maximum(steps, 1)))
    return np.where(steps > 0, results, node.output.dtype.limits[1])


def int16_formula(node: Node, function: Function) -> Formula:
    """Returns the formula of a curve on int16: TFLM's own algorithm if it has one, or else an interpolated table."""
    source, output = node.inputs[0], node.output
    if node.op == "RSQRT":
        code = "a > 0 ? mcucc_rescale(&p->out, mcucc_inverse_sqrt_q20(a)) : INT16_MAX"
        params = {"out": _rsqrt_scaling(node)}
        return Formula(
            "rsqrt", code, lambda a: _rsqrt_table(node, centred(a, source)), params, "elementwise/rsqrt", 250
        )
    if node.op in OWN_INT16_KERNELS and _is_near(output.scale, -15):
        return _int16_sigmoid(node)
    table = fixed.interpolation_table(function, source.scale, output.scale)
    code = "mcucc_interpolate(p->table, a)"
    return Formula(
        "interpolated", code, lambda a: fixed.interpolate(table, a), {"table": table}, "core/interpolate", 12
    )


def _int16_sigmoid(node: Node) -> Formula:
    scale, is_tanh = node.inputs[0].scale, node.op == "TANH"
    scale = next((2.0**exponent for exponent in (-12, -11)[: 1 + is_tanh] if _is_near(scale, exponent)), scale)
    real, shift = min(scale * 12288, 1 << 17), 0
    while real <= 32767 / 2 and shift <= 30:
        real, shift = real * 2, shift + 1
    multiplier, half = int(real), (1 << shift) >> 1
    limit = ((1 << 31) - 1 - half) // max(multiplier, 1)
    function = fixed.tanh_q15 if is_tanh else fixed.logistic_q15
    argument = "(mcucc_clamp(a, -p->limit, p->limit) * p->multiplier + p->half) >> p->shift"
    return Formula(
        node.op.lower(),
        f"mcucc_{node.op.lower()}_q15(p->table, {argument})",
        lambda a: function((np.clip(a.astype(np.int64), -limit, limit) * multiplier + half) >> shift),
        {"limit": limit, "multiplier": multiplier, "half": half, "shift": shift, "table": fixed.sigmoid_table()},
        "elementwise/sigmoid",
        cycles=30,
    )
