"""Normalisations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mcucc.formats.onnx.builder import Builder, along, axis_of, constant
from mcucc.formats.onnx.table import Ints, Results, reads
from mcucc.formats.onnx.windows import as_image
from mcucc.ir import DType, Quantization, Tensor
from mcucc.ir.options import ConvolutionOptions, NormOptions
from mcucc.util.errors import require


def _by_channel(b: Builder, x: Tensor, gains: Tensor, offsets: Tensor) -> Tensor:
    shape = along(1, x.rank)
    return b.add(b.mul(x, b.reshape(gains, shape)), b.reshape(offsets, shape))


@reads("BatchNormalization", note="For inference only")
def batch_normalization(
    b: Builder,
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: Literal[1] = 1,
    training_mode: int = 0,
) -> Tensor:
    require(not training_mode and len(b.wanted) == 1, "it is in training mode; call model.eval() before exporting")
    gains = b.div(scale, b.apply("SQRT", b.add(variance, epsilon)))
    offsets = b.sub(bias, b.mul(mean, gains))
    if x in b.stored and gains.is_constant and np.isfinite(gains.value).all() and 2 <= x.rank <= 4:
        return _as_depthwise(b, x, gains, offsets)
    return _by_channel(b, x, gains, offsets)


def _as_depthwise(b: Builder, x: Tensor, gains: Tensor, offsets: Tensor) -> Tensor:
    """The form that an integer graph can take. Each channel's one weight has a scale of its own, and so is exact."""
    scales = np.where(gains.value == 0, 1, np.abs(gains.value)).astype(np.float32) / 64
    quantization = Quantization(tuple(scales.tolist()), (0,) * gains.size, 3)
    weights = Tensor.constant("", (64 * np.sign(gains.value)).astype(np.int8).reshape(1, 1, 1, -1), quantization)
    options, spatial = ConvolutionOptions(), b.reshape(x, (*x.shape, 1)) if x.rank == 2 else x
    result = as_image(b, spatial, lambda image: b.op("DEPTHWISE_CONV_2D", image, weights, offsets, options=options))
    return b.reshape(result, x.shape)


def _standardized(b: Builder, x: Tensor, axes: Sequence[int], epsilon: float) -> tuple[Tensor, Tensor, Tensor]:
    """With the mean, and the inverse of the standard deviation."""
    mean = b.reduce("MEAN", x, axes)
    centred = b.sub(x, mean)
    inverse = _inverse_root_mean_square(b, centred, axes, epsilon)
    return b.mul(centred, inverse), mean, inverse


def _inverse_root_mean_square(b: Builder, x: Tensor, axes: Sequence[int], epsilon: float) -> Tensor:
    return b.apply("RSQRT", b.add(b.reduce("MEAN", b.apply("SQUARE", x), axes), epsilon))


@reads("LayerNormalization")
def layer_normalization(
    b: Builder,
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Results:
    result, mean, inverse = _standardized(b, x, range(axis_of(axis, x.rank), x.rank), epsilon)
    result = b.mul(result, scale)
    return b.add(result, bias) if bias else result, mean, inverse


@reads("RMSNormalization")
def rms_normalization(
    b: Builder, x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    axes = range(axis_of(axis, x.rank), x.rank)
    if len(axes) == 1 and scale.shape == x.shape[-1:] and not b.for_tflite:
        return b.op("RMS_NORM", x, scale, options=NormOptions(epsilon=epsilon))
    return b.mul(b.mul(x, _inverse_root_mean_square(b, x, axes, epsilon)), scale)


@reads("InstanceNormalization")
def instance_normalization(b: Builder, x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    if x.rank in (3, 4) and not b.for_tflite:
        options = NormOptions(epsilon=epsilon)
        return as_image(b, x, lambda image: b.op("INSTANCE_NORM", image, scale, bias, options=options))
    return _by_channel(b, _standardized(b, x, range(2, x.rank), epsilon)[0], scale, bias)


@reads("GroupNormalization")
def group_normalization(
    b: Builder, x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1
) -> Tensor:
    """Before opset 21, the scale and the bias had a value for each group."""
    groups = _standardized(b, b.reshape(x, (x.shape[0], num_groups, -1)), [2], epsilon)[0]
    return b.reshape(_by_channel(b, b.reshape(groups, (x.shape[0], scale.size, -1)), scale, bias), x.shape)


@reads("MeanVarianceNormalization")
def mean_variance_normalization(b: Builder, x: Tensor, *, axes: Ints = (0, 2, 3)) -> Tensor:
    return _standardized(b, x, axes, 1e-18)[0]


@reads("LpNormalization")
def unit_vectors(b: Builder, x: Tensor, *, axis: int = -1, p: Literal[1, 2] = 2) -> Tensor:
    total = b.reduce("SUM", b.apply("ABS" if p == 1 else "SQUARE", x), [axis])
    return divided_unless_zero(b, x, total if p == 1 else b.apply("SQRT", total))


def divided_unless_zero(b: Builder, x: Tensor, norm: Tensor) -> Tensor:
    return b.div(x, b.where(b.test("EQUAL", norm, 0), 1, norm))


@reads("LRN")
def local_response(
    b: Builder, x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0
) -> Tensor:
    require(0 < size <= 1024, f"its size is {size}, and must be from 1 to 1024")
    margins = [((size - 1) // 2, size // 2) if axis == 1 else (0, 0) for axis in range(x.rank)]
    taps = constant(np.arange(x.shape[1])[:, None] + np.arange(size), DType.INT32)
    mean = b.reduce("MEAN", b.gather(b.pad(b.apply("SQUARE", x), margins), taps, 1), [2], keeps_dims=False)
    return b.div(x, b.apply("POW", b.add(b.mul(mean, alpha), bias), beta))
