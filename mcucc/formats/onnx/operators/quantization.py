"""Quantised operators. Each is written in float between DEQUANTIZE and QUANTIZE, for integer_graph.py to join."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from mcucc.formats.onnx.builder import Builder, along, axis_of, constant, empty
from mcucc.formats.onnx.hybrid_layers import HYBRID
from mcucc.formats.onnx.operators import activations, convolutions, matrices, pools
from mcucc.formats.onnx.table import MICROSOFT, Results, reads
from mcucc.formats.onnx.tensors import dtype_of, type_name
from mcucc.ir import DType, Quantization, Tensor
from mcucc.util.errors import require

_BYTES = (DType.INT8, DType.UINT8)


def _quantization(dtype: DType, scale: Tensor, zero_point: Tensor | None, axis: int = 0) -> Quantization | None:
    """That of the int8 form. None if it is not known at compile time, or has a scale that is of no use."""
    if not scale.is_constant or (zero_point and not zero_point.is_constant) or scale.dtype is not DType.FLOAT32:
        return None
    scales = scale.value.ravel()
    zero_points = np.broadcast_to(zero_point.value.ravel() if zero_point else 0, scales.shape).astype(int)
    zero_points -= 128 * (dtype is DType.UINT8)
    is_usable = scales.size and ((scales > 1e-30) & (scales < 1e30)).all()
    return Quantization(tuple(scales.tolist()), tuple(zero_points.tolist()), axis) if is_usable else None


def _unsigned(quantization: Quantization) -> Quantization:
    return Quantization(quantization.scales, (quantization.zero_points[0] + 128,))


def _spread(b: Builder, values: Tensor, x: Tensor, axis: int, block_size: int) -> Tensor:
    """Scales or zero points as floats, in a shape that broadcasts to x."""
    values = _real(b, values)
    if values.size == 1:
        return b.reshape(values, ())
    axis = axis_of(axis, x.rank)
    if block_size:
        return b.gather(values, np.arange(x.shape[axis]) // block_size, axis)
    require(values.shape == (x.shape[axis],), f"its scales or zero points {values} do not fit axis {axis} of {x}")
    return b.reshape(values, along(axis, x.rank))


def _real(b: Builder, x: Tensor) -> Tensor:
    return constant(x.value - x.zero_point) if x.dtype is DType.INT4 else b.cast(x, DType.FLOAT32)


@reads("QuantizeLinear", note="Only 8 bits with one scale lead to integer layers. Halves are then rounded away from 0")
@reads("QuantizeLinear", domain=MICROSOFT)
def quantize(
    b: Builder,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: Literal[0, 1] = 0,
    saturate: int = 1,
) -> Tensor:
    dtype = zero_point.dtype if zero_point else dtype_of(output_dtype) if output_dtype else DType.UINT8
    require(dtype in (*_BYTES, DType.INT16, DType.UINT16, DType.INT32), f"it cannot give {dtype}; quantise to int8")
    x, signed = b.cast(x, DType.FLOAT32), _quantization(dtype, scale, zero_point)
    if signed and dtype in _BYTES and scale.size == 1 and not x.is_constant:
        (result,) = b.several("QUANTIZE", [x], [empty(DType.INT8, signed)])
        return result if dtype is DType.INT8 else b.several("QUANTIZE", [result], [empty(dtype, _unsigned(signed))])[0]
    steps = b.apply("ROUND", b.div(x, _spread(b, scale, x, axis, block_size)))
    steps = b.add(steps, _spread(b, zero_point, x, axis, block_size)) if zero_point else steps
    return b.cast(b.clamp(steps, *dtype.limits), dtype)


@reads("DequantizeLinear")
@reads("DequantizeLinear", domain=MICROSOFT)
def dequantize(
    b: Builder,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 1,
) -> Tensor:
    require(output_dtype in (0, 1), f"it gives {type_name(output_dtype)}; export the model in float32")
    require(not zero_point or zero_point.dtype is x.dtype, f"its zero point must be {x.dtype}, like its input")
    signed = _quantization(x.dtype, scale, zero_point, axis_of(axis, x.rank) if scale.size > 1 else 0)
    if signed and x.dtype in _BYTES and scale.size == 1 and not x.is_constant:
        if x.dtype is DType.UINT8:
            (x,) = b.several("QUANTIZE", [b.scaled(x, _unsigned(signed))], [empty(DType.INT8, signed)])
        result = b.op("DEQUANTIZE", b.scaled(x, signed), dtype=DType.FLOAT32)
        b.stored[result] = x
        return result
    steps = b.sub(_real(b, x), _spread(b, zero_point, x, axis, block_size)) if zero_point else _real(b, x)
    result = b.mul(steps, _spread(b, scale, x, axis, block_size))
    if signed and result.is_constant and not block_size:
        if x.dtype in _BYTES:
            data = np.asarray(x.value.astype(np.int16) - 128 * (x.dtype is DType.UINT8), np.int8)
            b.stored[result] = Tensor.constant(x.name, data, signed)
        elif x.dtype is DType.INT4 and (zero_point or not x.zero_point):
            dtype = DType.INT8 if any(signed.zero_points) else DType.INT4
            b.stored[result] = Tensor(x.name, dtype, x.shape, signed, x.value)
    return result


@reads("DynamicQuantizeLinear", note="With the MatMulInteger or ConvInteger after it, a float layer with int8 weights")
def quantize_dynamically(b: Builder, x: Tensor) -> Results:
    low, high = (b.reduce(op, x, range(x.rank), keeps_dims=False) for op in ("REDUCE_MIN", "REDUCE_MAX"))
    low, high = b.clamp(low, None, 0), b.clamp(high, 0, None)
    scale = b.where(b.test("EQUAL", low, high), 1, b.div(b.sub(high, low), 255))
    zero_point = b.cast(b.clamp(b.apply("ROUND", b.div(b.apply("NEG", low), scale)), 0, 255), DType.UINT8)
    return quantize(b, x, scale, zero_point), scale, zero_point


def _centred(b: Builder, x: Tensor, zero_point: Tensor | None, axis: int) -> Tensor:
    return b.sub(_real(b, x), _spread(b, zero_point, x, axis, 0)) if zero_point else _real(b, x)


@reads("MatMulInteger")
def integer_matmul(
    b: Builder, left: Tensor, right: Tensor, left_zero: Tensor | None = None, right_zero: Tensor | None = None
) -> Tensor:
    factors = _centred(b, left, left_zero, -2), _centred(b, right, right_zero, -1)
    return matrices.matmul(b, *(b.cast(each, DType.INT32) for each in factors))


@reads("ConvInteger", attributes_of=convolutions.convolution, note="A filter may have 258 weights")
def integer_convolution(
    b: Builder, x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None, **attributes: Any
) -> Tensor:
    require(255 * 255 * math.prod(w.shape[1:]) <= 1 << 24, "its sums are too large to be exact; quantise it statically")
    sums = convolutions.convolution(b, _centred(b, x, x_zero, 1), _centred(b, w, w_zero, 0), **attributes)
    return b.cast(sums, DType.INT32)


@reads("MatMulInteger", domain=HYBRID)
def hybrid_matmul(b: Builder, x: Tensor, w: Tensor, scale: Tensor, zero_point: Tensor | None = None) -> Tensor:
    return matrices.matmul(b, x, dequantize(b, w, scale, zero_point, axis=-1))


@reads("ConvInteger", domain=HYBRID, attributes_of=convolutions.convolution)
def hybrid_convolution(
    b: Builder, x: Tensor, w: Tensor, scale: Tensor, zero_point: Tensor | None = None, **attributes: Any
) -> Tensor:
    return convolutions.convolution(b, x, dequantize(b, w, b.reshape(scale, (-1,)), zero_point, axis=0), **attributes)


@reads("QLinearConv", attributes_of=convolutions.convolution)
def linear_convolution(
    b: Builder,
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    y_scale: Tensor,
    y_zero: Tensor,
    bias: Tensor | None = None,
    **attributes: Any,
) -> Tensor:
    operands = dequantize(b, x, x_scale, x_zero), dequantize(b, w, w_scale, w_zero, axis=0)
    offsets = bias and b.mul(_real(b, bias), b.mul(x_scale, w_scale))
    return quantize(b, convolutions.convolution(b, *operands, offsets, **attributes), y_scale, y_zero)


@reads("QGemm", domain=MICROSOFT, attributes_of=matrices.gemm)
def linear_gemm(
    b: Builder,
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    bias: Tensor | None = None,
    y_scale: Tensor | None = None,
    y_zero: Tensor | None = None,
    **attributes: Any,
) -> Tensor:
    operands = dequantize(b, x, x_scale, x_zero), dequantize(b, w, w_scale, w_zero, axis=int(not attributes["trans_b"]))
    offsets = bias and b.mul(_real(b, bias), b.mul(b.mul(x_scale, w_scale), attributes["alpha"]))
    result = matrices.gemm(b, *operands, offsets, **attributes)
    return quantize(b, result, y_scale, y_zero) if y_scale else result


def _linear_binary(function: Callable[[Builder, Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    def read(
        b: Builder,
        x: Tensor,
        x_scale: Tensor,
        x_zero: Tensor | None,
        w: Tensor,
        w_scale: Tensor,
        w_zero: Tensor | None,
        y_scale: Tensor,
        y_zero: Tensor | None = None,
    ) -> Tensor:
        operands = dequantize(b, x, x_scale, x_zero, axis=-2), dequantize(b, w, w_scale, w_zero, axis=-1)
        return quantize(b, function(b, *operands), y_scale, y_zero or constant(0, x.dtype), axis=-2)

    return read


def _linear_unary(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def read(
        b: Builder,
        x: Tensor,
        x_scale: Tensor,
        x_zero: Tensor | None,
        y_scale: Tensor,
        y_zero: Tensor | None = None,
        *,
        channels_last: Literal[0] = 0,
        **attributes: Any,
    ) -> Tensor:
        result = function(b, dequantize(b, x, x_scale, x_zero), **attributes)
        return quantize(b, result, y_scale, y_zero or constant(0, x.dtype))

    return read


def _sigmoid(b: Builder, x: Tensor) -> Tensor:
    return b.apply("LOGISTIC", x)


def _softmax(b: Builder, x: Tensor, *, opset: int, axis: int = -1) -> Tensor:
    return activations.over_axis(b, lambda rows: activations.softmax_of_last(b, rows), x, axis, opset)


reads("QLinearMatMul")(_linear_binary(matrices.matmul))
reads("QLinearAdd", domain=MICROSOFT)(_linear_binary(Builder.add))
reads("QLinearMul", domain=MICROSOFT)(_linear_binary(Builder.mul))
_UNARY: dict[str, Callable[..., Tensor]] = {
    "QLinearAveragePool": pools.average,
    "QLinearGlobalAveragePool": pools.global_average,
    "QLinearLeakyRelu": activations.leaky_relu,
    "QLinearSigmoid": _sigmoid,
    "QLinearSoftmax": _softmax,
}
for _name, _function in _UNARY.items():
    reads(_name, domain=MICROSOFT, attributes_of=_function)(_linear_unary(_function))


@reads("QLinearConcat", domain=MICROSOFT)
def linear_concat(b: Builder, y_scale: Tensor, y_zero: Tensor, *triples: Tensor, axis: int) -> Tensor:
    parts = [dequantize(b, *triple) for triple in zip(triples[::3], triples[1::3], triples[2::3], strict=True)]
    return quantize(b, b.concat(parts, axis), y_scale, y_zero)


@reads("QLinearWhere", domain=MICROSOFT)
def linear_where(b: Builder, condition: Tensor, *operands: Tensor) -> Tensor:
    require(len(operands) == 8, f"it has {len(operands) + 1} inputs, and needs 9")
    chosen, otherwise = dequantize(b, *operands[:3]), dequantize(b, *operands[3:6])
    return quantize(b, b.where(condition, chosen, otherwise), operands[6], operands[7])
