"""Activations that have attributes, and softmax."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from mcucc.formats.onnx.builder import Builder, axis_of
from mcucc.formats.onnx.table import MICROSOFT, Results, reads
from mcucc.ir import DType, Tensor
from mcucc.ir.options import GeluOptions, LeakyReluOptions, SoftmaxOptions
from mcucc.util.errors import require

_CLAMPS: dict[tuple[float, float], str] = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}
_GREATEST = float(np.finfo(np.float32).max)


@reads("Clip")
def clip(b: Builder, x: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    low, high = _bound(min, -math.inf), _bound(max, math.inf)
    if x.dtype is DType.FLOAT32 and (op := _CLAMPS.get((low, high))):
        return b.apply(op, x)
    return b.clamp(x, None if low == -math.inf else min, None if high == math.inf else max)


def _bound(tensor: Tensor | None, unbounded: float) -> float:
    """NaN if only the run can tell. Exporters write the greatest float for no bound."""
    value = unbounded if tensor is None else float(tensor.value.item()) if tensor.is_constant else math.nan
    return value * math.inf if abs(value) == _GREATEST else value


@reads("LeakyRelu")
def leaky_relu(b: Builder, x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return b.op("LEAKY_RELU", x, options=LeakyReluOptions(alpha=alpha))


@reads("PRelu")
def parametric_relu(b: Builder, x: Tensor, slope: Tensor) -> Tensor:
    return b.apply("PRELU", x, slope)


@reads("Elu")
def elu(b: Builder, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return b.apply("ELU", x) if alpha == 1 else b.op("LEAKY_RELU", elu(b, x), options=LeakyReluOptions(alpha=alpha))


@reads("Selu")
def selu(b: Builder, x: Tensor, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Tensor:
    return b.mul(elu(b, x, alpha=alpha), gamma)


@reads("Celu")
def celu(b: Builder, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    require(alpha > 0, f"its alpha is {alpha:g}, and must be above 0")
    return b.mul(elu(b, b.div(x, alpha)), alpha)


@reads("HardSigmoid")
def hard_sigmoid(b: Builder, x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    line = b.add(b.mul(x, alpha), beta)
    return b.clamp(line, 0, 1) if b.for_tflite else b.apply("RELU_0_TO_1", line)  # TFLM has no RELU_0_TO_1.


@reads("ThresholdedRelu")
def thresholded_relu(b: Builder, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return b.where(b.test("GREATER", x, alpha), x, 0)


@reads("Shrink")
def shrink(b: Builder, x: Tensor, *, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    upper = b.where(b.test("GREATER", x, lambd), b.sub(x, bias), 0)
    return b.where(b.test("LESS", x, -lambd), b.add(x, bias), upper)


@reads("Swish")
def swish(b: Builder, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return b.mul(x, b.apply("LOGISTIC", x if alpha == 1 else b.mul(x, alpha)))


@reads("Gelu")
@reads("Gelu", domain=MICROSOFT)
def gelu(b: Builder, x: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    return b.op("GELU", x, options=GeluOptions(is_approximate=approximate == "tanh"))


@reads("Dropout", note="For inference only")
def dropout(b: Builder, x: Tensor, ratio: Tensor | None = None, training_mode: int = 0, *, seed: int = 0) -> Results:
    drops = training_mode and not (ratio and ratio.is_constant and not ratio.value.any())
    require(not drops, "it is in training mode; call model.eval() before exporting")
    return x, b.full(x.shape, True, DType.BOOL) if any(b.wanted[1:]) else None


def over_axis(b: Builder, function: Callable[[Tensor], Tensor], x: Tensor, axis: int | None, opset: int) -> Tensor:
    """`function` works along the last axis. Before opset 13, all axes from `axis` on counted as one."""
    axis = axis_of(axis if axis is not None else -1 if opset >= 13 else 1, x.rank)
    if opset < 13 and axis < x.rank - 1:
        return b.reshape(function(b.reshape(x, (*x.shape[:axis], math.prod(x.shape[axis:])))), x.shape)
    return b.move_axis(function(b.move_axis(x, axis, -1)), -1, axis)


def softmax_of_last(b: Builder, x: Tensor) -> Tensor:
    return b.op("SOFTMAX", x, options=SoftmaxOptions())


@reads("Softmax")
def softmax(b: Builder, x: Tensor, *, axis: int | None = None) -> Tensor:
    return over_axis(b, lambda rows: softmax_of_last(b, rows), x, axis, b.opset)


@reads("LogSoftmax")
def log_softmax(b: Builder, x: Tensor, *, axis: int | None = None) -> Tensor:
    return over_axis(b, lambda rows: b.op("LOG_SOFTMAX", rows), x, axis, b.opset)


@reads("Hardmax")
def hardmax(b: Builder, x: Tensor, *, axis: int | None = None) -> Tensor:
    def marked(rows: Tensor) -> Tensor:
        best = b.reshape(b.op("ARG_MAX", rows, -1, dtype=DType.INT32), (*rows.shape[:-1], 1))
        return b.cast(b.test("EQUAL", best, np.arange(rows.shape[-1])), x.dtype)

    return over_axis(b, marked, x, axis, b.opset)
