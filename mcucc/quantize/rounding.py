"""Rounds a layer's weights so that their errors cancel on the inputs that it really gets.

The weights are rounded one column at a time, and the columns still to come make up for each error. That is GPTQ
(Frantar and others, 2022). The bias then takes up the mean error.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType

MOST_COLUMNS = 1024
"""Errors cancel within blocks of this many columns, which bounds the time and the memory for a wide layer."""

LIMITS = {DType.INT8: (-127, 127), DType.INT4: (-8, 7)}
"""A weight of -128 would keep several kernels from their fastest form."""
SCALE_FACTORS = {DType.INT8: (1.0,), DType.INT4: (1.0, 0.92, 0.84, 0.76, 0.68, 0.6, 0.5)}
"""The scales that are tried for each channel, as shares of the one that holds its largest weight."""


@dataclass(frozen=True)
class Moments:
    """Of the patches that a layer gets, and of those that it would get in the float model. Groups come first."""

    count: int
    mean: Array
    float_mean: Array
    covariances: list[Array]
    """For each block of columns."""
    drifts: list[Array]
    """Likewise, the covariance of what a patch lacks of the float one with the patch."""

    @staticmethod
    def of(chunks: Iterable[tuple[Array, Array]]) -> Moments:
        """Each chunk is patches with their float counterparts, which may be the same array."""
        count, sums = 0, None
        for actual, exact in chunks:
            if sums is None:
                origin, blocks = actual.mean(axis=1, keepdims=True), _blocks(actual.shape[2])
            centred, lack = actual - origin, exact - actual
            parts = [centred.sum(axis=1), lack.sum(axis=1)]
            parts += [centred[..., block].mT @ centred[..., block] for block in blocks]
            parts += [lack[..., block].mT @ centred[..., block] for block in blocks if exact is not actual]
            sums = [np.add(a, b, dtype=np.float64) for a, b in zip(sums or [0.0] * len(parts), parts, strict=True)]
            count += actual.shape[1]
        assert sums is not None
        mean, lack, *products = (each / count for each in sums)

        def centred_products(first: Array, matrices: list[Array]) -> list[Array]:
            pairs = zip(blocks, matrices, strict=False)
            return [matrix - first[:, block, None] * mean[:, None, block] for block, matrix in pairs]

        covariances, drifts = centred_products(mean, products), centred_products(lack, products[len(blocks) :])
        return Moments(count, origin[:, 0] + mean, origin[:, 0] + mean + lack, covariances, drifts)


@dataclass(frozen=True)
class Rounded:
    steps: Array
    """[groups, channels, columns]"""
    scales: Array
    """[groups, channels], like `bias_change`."""
    bias_change: Array


def round_weights(
    matrices: Array, dtype: DType, least_scales: Array, moments: Moments | None, *, cancels: bool, is_per_channel: bool
) -> Rounded:
    """Without `cancels`, each weight goes to the nearest step, and `moments` only choose scales and correct biases."""
    exact = matrices.astype(np.float64)
    (groups, channels, columns), (low, high) = exact.shape, LIMITS[dtype]
    blocks, factors = _blocks(columns), np.array(SCALE_FACTORS[dtype])
    damped = [_damped(each, moments.count) for each in moments.covariances] if moments else []
    wanted = exact.copy()
    for block, covariance, drift in zip(blocks, damped, moments.drifts if moments else (), strict=False):
        # By least squares, the weights also undo what they can of the error in their input.
        wanted[..., block] += np.linalg.solve(covariance, (exact[..., block] @ drift).mT).mT

    widest = np.maximum(wanted.max(axis=2) / high, wanted.min(axis=2) / low)
    scales = np.maximum(widest[:, None] * factors[:, None], least_scales[:, None])  # [groups, factors, channels]
    scales = np.broadcast_to(scales if is_per_channel else scales.max(axis=(0, 2), keepdims=True), scales.shape)
    scales = scales.astype(np.float32).astype(np.float64)
    steps, losses = np.empty((*scales.shape, columns), np.int8), np.zeros(scales.shape)
    for index, block in enumerate(blocks):
        in_steps = (wanted[:, None, :, block] / scales[..., None]).reshape(groups, len(factors) * channels, -1)
        rounded = _cancelling(in_steps, damped[index], low, high) if damped and cancels else np.rint(in_steps)
        errors = rounded.clip(low, high) - in_steps
        steps[..., block] = rounded.clip(low, high).reshape(*scales.shape, -1)
        losses += ((errors @ damped[index] if damped else errors) * errors).sum(axis=2).reshape(
            scales.shape
        ) * scales**2

    losses = losses if is_per_channel else np.broadcast_to(losses.sum(axis=(0, 2), keepdims=True), losses.shape)
    best = losses.argmin(axis=1)[:, None]
    steps, scales = np.take_along_axis(steps, best[..., None], 1)[:, 0], np.take_along_axis(scales, best, 1)[:, 0]
    if not moments:
        return Rounded(steps, scales, np.zeros_like(scales))
    change = (exact * moments.float_mean[:, None] - steps * scales[..., None] * moments.mean[:, None]).sum(axis=2)
    return Rounded(steps, scales, change)


def _blocks(columns: int) -> list[slice]:
    return [slice(start, start + MOST_COLUMNS) for start in range(0, columns, MOST_COLUMNS)]


def _damped(covariance: Array, count: int) -> Array:
    """Trusts the correlations less where there are few patches for each column, and makes the matrix invertible."""
    variances = np.einsum("gii->gi", covariance).clip(0)
    floor = 1e-3 * variances.mean(axis=1, keepdims=True)
    extra = variances * (0.002 + 0.5 * variances.shape[1] / count) + np.where(floor > 0, floor, 1)
    return np.asarray(covariance + extra[..., None] * np.eye(variances.shape[1]))


def _cancelling(weights: Array, covariance: Array, low: int, high: int) -> Array:
    """The columns with the largest inputs go first, while most others are still free to make up for them."""
    order = np.argsort(np.einsum("gii->i", covariance), kind="stable")
    factor = np.linalg.cholesky(covariance[:, order][:, :, order])
    feedback = np.ascontiguousarray((factor / np.einsum("gii->gi", factor)[:, None]).mT)
    columns = np.ascontiguousarray(weights[..., order].mT)
    errors, rounded = np.zeros_like(columns), np.empty_like(weights)
    for at in reversed(range(len(order))):
        carried = (feedback[:, at, None, at + 1 :] @ errors[:, at + 1 :])[:, 0]
        rounded[..., order[at]] = steps = np.rint(columns[:, at] + carried).clip(low, high)
        errors[:, at] = columns[:, at] - steps
    return rounded
