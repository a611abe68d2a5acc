"""Quantised weights and biases, in the forms that our layers take."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mcucc.ir import Array, Quantization, Tensor


def moved(weights: Tensor, move: Callable[[Array], Array]) -> Tensor | None:
    """With the elements rearranged. None if their scales no longer lie along one axis."""
    data, quantization = np.array(move(weights.value), order="C"), weights.quantization
    if not (quantization and weights.is_per_channel):
        return replace(weights, shape=data.shape, data=data)
    channels = move(np.broadcast_to(np.indices(weights.shape, sparse=True)[quantization.axis], weights.shape))
    for axis in range(data.ndim if data.size else 0):
        rows = np.moveaxis(channels, axis, 0).reshape(data.shape[axis], -1)
        if (rows == rows[:, :1]).all():
            pairs = (
                tuple(np.take(each, rows[:, 0]).tolist()) for each in (quantization.scales, quantization.zero_points)
            )
            return replace(
                weights, shape=data.shape, data=data, quantization=Quantization(next(pairs), next(pairs), axis)
            )
    return None


def symmetric(weights: Tensor, axis: int) -> tuple[Tensor, bool]:
    """Without zero points, and whether that is exact. A channel that no longer fits int8 gets a larger scale."""
    assert weights.quantization
    scales, zero_points = weights.quantization.scales, weights.quantization.zero_points
    if not any(zero_points):
        return weights, True
    rows = np.moveaxis(weights.value, axis, 0)
    centred = rows.reshape(len(rows), -1).astype(np.int32) - np.reshape(zero_points, (-1, 1))
    fits = (centred.min(axis=1) >= -128) & (centred.max(axis=1) <= 127)
    growth = np.where(fits, 1, np.abs(centred).max(axis=1) / 127)
    data = np.moveaxis(np.rint(centred / growth[:, None]).astype(np.int8).reshape(rows.shape), 0, axis)
    if not fits.all():
        scales = tuple((np.array(scales) * growth).astype(np.float32).tolist())
    quantization = Quantization(scales, (0,) * len(scales), axis)
    return replace(weights, data=np.ascontiguousarray(data), quantization=quantization), bool(fits.all())


def integer_bias(bias: Tensor, source: Tensor, weights: Tensor) -> Tensor | None:
    """On the scale of the layer's sums. None if it does not fit 32 bits."""
    assert weights.quantization
    scales = (source.scale * np.array(weights.quantization.scales)).astype(np.float32)
    with np.errstate(all="ignore"):
        steps = np.rint(bias.value.astype(np.float64).ravel() / scales)
    if not (np.abs(steps) < 2**31).all():
        return None
    return Tensor.constant(bias.name, steps.astype(np.int32), Quantization(tuple(scales.tolist()), (0,) * len(scales)))
