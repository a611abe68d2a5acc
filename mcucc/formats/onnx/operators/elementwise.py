"""Arithmetic, comparisons, logic and casts."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from mcucc.formats.onnx.builder import Builder, Value, constant
from mcucc.formats.onnx.table import reads
from mcucc.formats.onnx.tensors import OTHER_FLOATS, dtype_of, type_name
from mcucc.ir import DType, Tensor
from mcucc.util.errors import require

UNARY = {
    "Abs": "ABS",
    "Ceil": "CEIL",
    "Cos": "COS",
    "Exp": "EXP",
    "Floor": "FLOOR",
    "HardSwish": "HARD_SWISH",
    "Log": "LOG",
    "Neg": "NEG",
    "Not": "LOGICAL_NOT",
    "Round": "ROUND",
    "Sigmoid": "LOGISTIC",
    "Sign": "SIGN",
    "Sin": "SIN",
    "Sqrt": "SQRT",
    "Tanh": "TANH",
}
BINARY = {"Add": "ADD", "Sub": "SUB", "Mul": "MUL", "Div": "DIV", "And": "LOGICAL_AND", "Or": "LOGICAL_OR"}
RELATIONS = {
    "Equal": "EQUAL",
    "Greater": "GREATER",
    "GreaterOrEqual": "GREATER_EQUAL",
    "Less": "LESS",
    "LessOrEqual": "LESS_EQUAL",
    "Xor": "NOT_EQUAL",
}
VARIADIC = {"Sum": "ADD", "Max": "MAXIMUM", "Min": "MINIMUM"}


def _root(b: Builder, x: Tensor) -> Tensor:
    return b.apply("SQRT", x)


def _cosine(b: Builder, sine: Tensor) -> Tensor:
    return _root(b, b.mul(b.sub(1, sine), b.add(1, sine)))


def _half_exp(b: Builder, x: Tensor) -> Tensor:
    return b.mul(b.apply("EXP", x), 0.5)


def _asinh(b: Builder, x: Tensor) -> Tensor:
    size = b.apply("LOG", b.add(b.apply("ABS", x), _root(b, b.add(b.apply("SQUARE", x), 1))))
    return b.mul(b.apply("SIGN", x), size)


def _log1p(b: Builder, x: Tensor) -> Tensor:
    """Near 0, where 1 + x loses digits, it is the start of its series."""
    series = b.mul(x, b.sub(1, b.mul(x, b.sub(1 / 2, b.div(x, 3)))))
    return b.where(b.test("LESS", b.apply("ABS", x), 0.01), series, b.apply("LOG", b.add(x, 1)))


def softplus(b: Builder, x: Tensor) -> Tensor:
    """In a form that cannot overflow."""
    return b.add(b.apply("RELU", x), b.apply("LOG", b.add(b.apply("EXP", b.apply("NEG", b.apply("ABS", x))), 1)))


def _erf(b: Builder, x: Tensor) -> Tensor:
    """TFLite has no such operator, so there it is formula 7.1.26 of Abramowitz and Stegun, which is within 2e-7."""
    if not b.for_tflite:
        return b.apply("ERF", x)
    t = b.div(1, b.add(b.mul(b.apply("ABS", x), 0.3275911), 1))
    series = b.mul(t, 1.061405429)
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        series = b.mul(b.add(series, coefficient), t)
    size = b.sub(1, b.mul(series, b.apply("EXP", b.apply("NEG", b.apply("SQUARE", x)))))
    return b.where(b.test("LESS", x, 0), b.apply("NEG", size), size)


FORMULAS: dict[str, Callable[[Builder, Tensor], Tensor]] = {
    "Acos": lambda b, x: b.apply("ATAN2", _cosine(b, x), x),
    "Acosh": lambda b, x: b.apply("LOG", b.add(x, _root(b, b.mul(b.sub(x, 1), b.add(x, 1))))),
    "Asin": lambda b, x: b.apply("ATAN2", x, _cosine(b, x)),
    "Asinh": _asinh,
    "Atan": lambda b, x: b.apply("ATAN2", x, 1),
    "Atanh": lambda b, x: b.mul(b.apply("LOG", b.div(b.add(1, x), b.sub(1, x))), 0.5),
    "BitwiseNot": lambda b, x: b.apply("BITWISE_XOR", x, -1),
    "Cosh": lambda b, x: b.add(_half_exp(b, x), _half_exp(b, b.apply("NEG", x))),
    "Erf": _erf,
    "Erfc": lambda b, x: b.sub(1, _erf(b, x)),  # It is not in the standard, but tf2onnx leaves it in Keras's GELU.
    "Expm1": lambda b, x: b.mul(b.apply("TANH", b.mul(x, 0.5)), b.add(b.apply("EXP", x), 1)),
    "IsNaN": lambda b, x: b.test("NOT_EQUAL", x, x),
    "Log1p": _log1p,
    "Mish": lambda b, x: b.mul(x, b.apply("TANH", softplus(b, x))),
    "Reciprocal": lambda b, x: b.div(1, x),
    "Relu": lambda b, x: b.apply("RELU", x) if x.dtype is DType.FLOAT32 else b.clamp(x, 0, None),
    "Sinh": lambda b, x: b.mul(b.apply("TANH", x), FORMULAS["Cosh"](b, x)),
    "Softplus": softplus,
    "Softsign": lambda b, x: b.div(x, b.add(b.apply("ABS", x), 1)),
    "Tan": lambda b, x: b.div(b.apply("SIN", x), b.apply("COS", x)),
}


def _unary(formula: Callable[[Builder, Tensor], Tensor]) -> Callable[..., Tensor]:
    def read(b: Builder, x: Tensor) -> Tensor:
        return formula(b, x)

    return read


def _same(op: str) -> Callable[..., Tensor]:
    def read(b: Builder, x: Tensor, *others: Tensor) -> Tensor:
        return b.apply(op, x, *others, dtype=DType.BOOL if op in RELATIONS.values() else None)

    return read


def _repeated(op: str) -> Callable[..., Tensor]:
    def read(b: Builder, x: Tensor, *others: Tensor) -> Tensor:
        return functools.reduce(functools.partial(b.apply, op), others, x)

    return read


for _name, _op in (UNARY | BINARY | RELATIONS | {"BitwiseXor": "BITWISE_XOR"}).items():
    reads(_name)(_same(_op))
for _name, _op in VARIADIC.items():
    reads(_name)(_repeated(_op))
for _name, _formula in FORMULAS.items():
    reads(_name)(_unary(_formula))


@reads("Mean")
def mean(b: Builder, x: Tensor, *others: Tensor) -> Tensor:
    return b.div(functools.reduce(b.add, others, x), 1 + len(others))


@reads("Pow")
def power(b: Builder, x: Tensor, exponent: Tensor) -> Tensor:
    known = exponent.value.item() if exponent.is_constant and exponent.size == 1 and exponent.rank <= x.rank else None
    if known in (1, 2):
        return x if known == 1 else b.apply("SQUARE", x)
    if known == 0.5 and x.dtype is DType.FLOAT32:
        return b.apply("SQRT", x)
    dtype = DType.FLOAT32 if exponent.dtype is DType.FLOAT32 else x.dtype
    return b.cast(b.apply("POW", b.cast(x, dtype), b.cast(exponent, dtype)), x.dtype)


@reads("Mod")
def remainder(b: Builder, x: Tensor, divisor: Tensor, *, fmod: int = 0) -> Tensor:
    """With `fmod` it has the sign of x, and otherwise that of the divisor."""
    if not fmod or x.dtype.numpy.kind == "u":
        return b.apply("FLOOR_MOD", x, divisor)
    return b.mul(b.apply("SIGN", x), b.apply("FLOOR_MOD", b.apply("ABS", x), b.apply("ABS", divisor)))


@reads("BitShift", note="A shift to the left must be a constant")
def bit_shift(b: Builder, x: Tensor, count: Tensor, *, direction: Literal["LEFT", "RIGHT"]) -> Tensor:
    bits = 8 * x.dtype.itemsize
    if direction == "RIGHT":  # A count that is out of range shifts every bit out, and leaves only the sign.
        is_usual = b.apply("LOGICAL_AND", b.test("GREATER_EQUAL", count, 0), b.test("LESS", count, bits))
        sign = b.where(b.test("LESS", x, 0), constant(-1, x.dtype), 0)
        return b.where(is_usual, b.apply("RIGHT_SHIFT", x, count), sign)
    require(count.is_constant, "a shift to the left must be by a constant")
    counts = count.value.astype(np.uint64)
    return b.mul(x, np.where(counts < bits, np.uint64(1) << counts, np.uint64(0)))


@reads("IsInf")
def is_infinite(b: Builder, x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    low, high = (-math.inf if detect_negative else math.nan), (math.inf if detect_positive else math.nan)
    return b.apply("LOGICAL_OR", b.test("EQUAL", x, low), b.test("EQUAL", x, high))


@reads("Where")
def where(b: Builder, condition: Tensor, chosen: Tensor, otherwise: Tensor) -> Tensor:
    return b.where(condition, chosen, otherwise)


@reads("Cast", note="float16 and float64 are computed as float32")
def cast(b: Builder, x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    dtype = dtype_of(to)
    if dtype is DType.STRING and b.has_named_classes:
        return x
    require(dtype not in (DType.INT4, DType.STRING), f"it cannot give {type_name(to)}")
    if dtype not in OTHER_FLOATS:
        return b.cast(x, dtype)
    if x.is_constant:
        return b.widened(constant(x.value, dtype))
    b.notes.append(f"Where the model computes in {dtype}, mcucc computes in float32.")
    return b.cast(x, DType.FLOAT32)


@reads("CastLike")
def cast_like(b: Builder, x: Tensor, other: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return b.cast(x, other.dtype)


@reads("Identity")
def identity(b: Builder, x: Value) -> Value:
    return x
