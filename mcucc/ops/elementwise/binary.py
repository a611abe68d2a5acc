"""Arithmetic on two tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType, Node
from mcucc.ir.fixed_point import ACTIVATION_BOUNDS, requantize
from mcucc.ops.core.fused import check_fused, fused_activation
from mcucc.ops.core.operands import check_symmetric
from mcucc.ops.core.operator import NUMBERS, PLAIN_INTEGERS, QUANTIZED
from mcucc.ops.core.ranges import (
    unknown_range,
    zero_if_all_zero,
    zero_if_any_zero,
)
from mcucc.ops.core.traits import Gain, OutputScale
from mcucc.ops.elementwise.common import elementwise, same_types
from mcucc.ops.elementwise.fixed_functions import high_multiply, reciprocal
from mcucc.ops.elementwise.formula import Formula, Rescaling, Scaling, centred
from mcucc.ops.elementwise.linear import operand_bits
from mcucc.ops.elementwise.tuned import lanewise, tuned_arithmetic
from mcucc.util.errors import require


def _whole_power(a: Array, b: Array) -> Array:
    """NumPy refuses a negative exponent. Its result is 0 unless the base is 1 or -1."""
    return np.where(b < 0, np.where(np.abs(a) == 1, np.power(a, b & 1), 0), np.power(a, np.maximum(b, 0)))


def _truncated_quotient(a: Array, b: Array) -> Array:
    return np.asarray(a // b + ((a % b != 0) & ((a < 0) != (b < 0))))


def _float(
    name: str, code: str, value: Callable[..., Array], cycles: int = 2, header: str = "core/float_math"
) -> Formula:
    return Formula(name, code, value, header=header, cycles=cycles)


FLOAT = {
    "ADD": _float("add", "a + b", np.add),
    "SUB": _float("sub", "a - b", np.subtract),
    "MUL": _float("mul", "a * b", np.multiply),
    "DIV": _float("div", "mcucc_divf(a, b)", np.divide, 14),
    "SQUARED_DIFFERENCE": _float("squared_difference", "(a - b) * (a - b)", lambda a, b: np.square(a - b)),
    "PRELU": _float("prelu", "a >= 0.0f ? a : a * b", lambda a, b: np.where(a >= 0, a, a * b), 5),
    "POW": _float("pow", "mcucc_powf(a, b)", np.power, 150),
    "ATAN2": _float("atan2", "mcucc_atan2f(a, b)", np.arctan2, 100),
    "FLOOR_DIV": _float(
        "floor_div",
        "mcucc_floor_divf(a, b)",
        lambda a, b: np.floor(a / b.astype(float)),
        60,
        "elementwise/floor_division",
    ),
    "FLOOR_MOD": _float("floor_mod", "mcucc_floor_modf(a, b)", np.mod, 150, "elementwise/floor_division"),
}

# {U} is unsigned, so that an overflow wraps. A signed division by -1 is a negation, which may overflow too.
_BY_MINUS_ONE = "{signed} && b == ({T})-1"
INTEGER = {
    "ADD": Formula("add", "({U})a + ({U})b", np.add),
    "SUB": Formula("sub", "({U})a - ({U})b", np.subtract),
    "MUL": Formula("mul", "({U})a * ({U})b", np.multiply),
    "SQUARED_DIFFERENCE": Formula(
        "squared_difference", "(({U})a - ({U})b) * (({U})a - ({U})b)", lambda a, b: np.square(a - b)
    ),
    "POW": Formula(
        "pow", "mcucc_whole_power((uint64_t)a, b)", _whole_power, header="elementwise/whole_power", cycles=60
    ),
    "DIV": Formula("div", f"{_BY_MINUS_ONE} ? 0 - ({{U}})a : ({{U}})(a / b)", _truncated_quotient, cycles=40, zero=0),
    "FLOOR_DIV": Formula(
        "floor_div",
        f"{_BY_MINUS_ONE} ? 0 - ({{U}})a : ({{U}})(a / b - (a % b && (a > 0) != (b > 0)))",
        np.floor_divide,
        cycles=40,
        zero=0,
    ),
    "FLOOR_MOD": Formula(
        "floor_mod",
        f"{_BY_MINUS_ONE} ? 0 : a % b + (a % b && (a > 0) != (b > 0) ? b : 0)",
        np.mod,
        cycles=40,
        zero=0,
    ),
}


def _in_float(node: Node) -> Formula:
    formula, activation = FLOAT[node.op], fused_activation(node)
    if activation == "NONE":
        return formula
    low, high = ACTIVATION_BOUNDS[activation]
    code = f"mcucc_clampf({formula.code}, p->low, p->high)"
    return replace(_clamped(formula, "clamped", code, low, high), params={"low": low, "high": high})


def _in_integers(node: Node) -> Formula:
    dtype, activation = node.output.dtype, fused_activation(node)
    types = {"T": f"{dtype}_t", "U": f"uint{max(32, 8 * dtype.itemsize)}_t", "signed": int(dtype.numpy.kind == "i")}
    formula = replace(INTEGER[node.op], code=INTEGER[node.op].code.format(**types))
    if activation == "NONE":
        return formula
    (least, greatest), result = dtype.limits, f"({dtype}_t)({formula.code})"
    low, high = (int(min(max(bound, least), greatest)) for bound in ACTIVATION_BOUNDS[activation])
    capped = f"{result} < {high} ? {result} : {high}" if high < greatest else result
    return _clamped(formula, activation.lower(), f"{result} > {low} ? {capped} : {low}", low, high)


def _clamped(formula: Formula, trait: str, code: str, low: float, high: float) -> Formula:
    return replace(
        formula,
        name=f"{formula.name}_{trait}",
        code=code,
        value=lambda a, b: np.clip(formula.value(a, b), low, high),
        cycles=formula.cycles + 6,
    )


def _on_common_scale(node: Node) -> Formula:
    """ADD, SUB and SQUARED_DIFFERENCE bring both operands to twice the larger scale."""
    left, right, output = *node.inputs, node.output
    common = 2 * max(left.scale, right.scale)
    a, b = Scaling.of(left, left.scale / common), Scaling.of(right, right.scale / common)
    is_int16, is_squared = output.dtype is DType.INT16, node.op == "SQUARED_DIFFERENCE"
    bits = (0 if is_int16 else 7) if is_squared else operand_bits(output.dtype)
    unit = (common / (1 << bits)) ** (2 if is_squared else 1)
    out = Rescaling.of(output, unit / output.scale, fused_activation(node))
    sign = 1 if node.op == "ADD" else -1
    total = f"mcucc_scale(&p->a, a, {bits}) {'+' if sign > 0 else '-'} mcucc_scale(&p->b, b, {bits})"
    return Formula(
        node.op.lower(),
        f"mcucc_rescale(&p->out, {f'mcucc_square({total})' if is_squared else total})",
        lambda x, y: out((a(x, bits) + sign * b(y, bits)) ** (2 if is_squared else 1)),
        {"a": a, "b": b, "out": out},
        "core/scaling",
        cycles=42,
    )


def _zero_points(node: Node) -> dict[str, int]:
    return {"a_zero": node.inputs[0].zero_point, "b_zero": node.inputs[1].zero_point}


_PRODUCT = "(a - p->a_zero) * (b - p->b_zero)"


def _product(node: Node) -> Formula:
    left, right = node.inputs
    out = Rescaling.of(node.output, left.scale * right.scale / node.output.scale, fused_activation(node))
    return Formula(
        "mul",
        f"mcucc_rescale(&p->out, {_PRODUCT})",
        lambda a, b: out(centred(a, left) * centred(b, right)),
        {**_zero_points(node), "out": out},
        "core/scaling",
        cycles=17,
    )


def _prelu(node: Node) -> Formula:
    source, slope = node.inputs
    above = Rescaling.of(node.output, source.scale / node.output.scale)
    below = Rescaling.of(node.output, source.scale * slope.scale / node.output.scale)

    def value(a: Array, b: Array) -> Array:
        x = centred(a, source)
        return np.where(x >= 0, above(x), below(x * centred(b, slope)))

    code = f"a >= p->a_zero ? mcucc_rescale(&p->above, a - p->a_zero) : mcucc_rescale(&p->below, {_PRODUCT})"
    return Formula(
        "prelu", code, value, {**_zero_points(node), "above": above, "below": below}, "core/scaling", cycles=22
    )


def _quotient(node: Node) -> Formula:
    left, right = node.inputs
    out = Rescaling.of(node.output, left.scale / (right.scale * node.output.scale), fused_activation(node))

    def value(a: Array, b: Array) -> Array:
        dividend, divisor = centred(a, left) * np.sign(centred(b, right)), np.abs(centred(b, right))
        headroom, spare = (31 - np.frexp(np.where(x < 0, ~x, x))[1] for x in (dividend, divisor))
        quotient = high_multiply(dividend << headroom, reciprocal(divisor << spare))
        shift = out.shift - 30 + spare - headroom
        return out.store(np.where(shift < -31, 0, requantize(quotient, out.multiplier, np.clip(shift, -31, 0))))

    code = "mcucc_divide(&p->out, a - p->a_zero, b - p->b_zero)"
    return Formula("div", code, value, {**_zero_points(node), "out": out}, "elementwise/divide", 120, right.zero_point)


SCALED = {
    "ADD": _on_common_scale,
    "SUB": _on_common_scale,
    "SQUARED_DIFFERENCE": _on_common_scale,
    "MUL": _product,
    "DIV": _quotient,
    "PRELU": _prelu,
}


def _formula(node: Node) -> Formula:
    if node.output.dtype is DType.FLOAT32:
        return _in_float(node)
    return SCALED[node.op](node) if node.output.dtype in QUANTIZED else _in_integers(node)


def _check(node: Node) -> Iterator[str]:
    yield from check_fused(node)
    left, right = node.inputs
    if (node.op, left.dtype, right.dtype) != ("PRELU", DType.INT16, DType.INT8):
        yield from same_types(node)
    if node.op in ("MUL", "SQUARED_DIFFERENCE"):  # With zero points, the product could need more than 32 bits.
        yield from check_symmetric(left, right, node.output)
    if node.op == "POW" and right.dtype in PLAIN_INTEGERS and right.is_constant:
        require((right.value >= 0).all(), "an integer has no negative powers; cast it to float32")


DIFFERENCES = {
    "ADD": "On int32, TFLM ignores a fused activation. mcucc applies it",
    "DIV": "On int8, TFLM can return anything for a quotient that is under half a step. mcucc gives the zero point",
}
RANGE_RULES = {"ADD": zero_if_all_zero, "SUB": zero_if_all_zero, "MUL": zero_if_any_zero}
GAINS = {"ADD": Gain.ALL, "SUB": Gain.ALL, "MUL": Gain.FIRST, "PRELU": Gain.FIRST}
UNPORTABLE = {"DIV": QUANTIZED, "SQUARED_DIFFERENCE": (DType.INT16,), "PRELU": (DType.INT16,)}
for _name in FLOAT:
    _types = (*(QUANTIZED if _name in SCALED else ()), DType.FLOAT32, *(PLAIN_INTEGERS if _name in INTEGER else ()))
    _note = "An integer division by zero is a run-time error" if "DIV" in _name or "MOD" in _name else ""
    elementwise(
        _name,
        _formula,
        tuned=tuned_arithmetic,
        types=_types,
        inputs=2,
        rescales=_name in SCALED,
        fuses_activation=_name in ("ADD", "SUB", "MUL", "DIV"),
        output_scale=OutputScale.FREE if _name in SCALED else OutputScale.NO_INTEGER_FORM,
        unportable_types=UNPORTABLE.get(_name, ()),
        gain=GAINS.get(_name, Gain.NONE),
        value_range=RANGE_RULES.get(_name, unknown_range),
        note=_note,
        difference=DIFFERENCES.get(_name, ""),
        check=_check,
    )

for _name, _extreme in {
    "MAXIMUM": Formula("maximum", "MCUCC_COMPARE(a, >, b) ? a : b", np.maximum),
    "MINIMUM": Formula("minimum", "MCUCC_COMPARE(a, <, b) ? a : b", np.minimum),
}.items():
    elementwise(
        _name,
        _extreme.always,
        tuned=lanewise,
        types=NUMBERS,
        inputs=2,
        output_scale=OutputScale.SAME,
        check=same_types,
    )
