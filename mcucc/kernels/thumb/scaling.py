"""Requantisation by an estimate in 32 bits, with a proof of when it can be trusted. See runtime_c/thumb/finish.h."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from mcucc.graph import Array, DType
from mcucc.kernels import bounds
from mcucc.kernels.layers import Filtering
from mcucc.kernels.steps import Params

Layer = TypeVar("Layer", bound=Filtering)

STEP = 1 << 24
"""One step of the output, in an estimate."""


def scalable(layer: Layer) -> Layer | None:
    """The layer as finish.h needs it: no shift goes left, and no sum wraps, not even less another."""
    if layer.input.dtype is not DType.INT8 or layer.output.dtype is not DType.INT8:
        return None
    layer = bounds.settled(layer)
    least, greatest = layer.accumulator_range()
    in_range = bounds.never_wraps(layer) & (greatest - least < 1 << 29) & (layer.shifts <= 0)
    return layer if in_range.all() else None


def sure_bits(error: Array | float, step: int) -> Array:
    """The bits of a fraction of which any one makes it greater than `error`. There are none past half a step."""
    margin = 2 ** np.ceil(np.log2(np.clip(error + 1, 1, step))).astype(np.int64)
    return np.asarray(step - margin)


def records(layer: Filtering) -> Array:
    """For each channel its range, multiplier, shift with the sure bits, and base."""
    (low, high), zero_point, right = layer.clamp, layer.output.zero_point, -layer.shifts
    least, greatest = layer.accumulator_range()
    # TFLM's output is low + floor((slope * sum + offset) / STEP), with an offset that its first rounding raises for a
    # positive sum, and lowers for a negative one. A unit either way covers the rounding of these floats.
    slope = layer.multipliers * 2.0 ** (-7 - right)
    rounding, middle = np.where(right > 0, STEP * 2.0 ** (-1 - right), 0), (zero_point - low + 0.5) * STEP
    most = middle + rounding + 1
    fewest = middle + np.where(low < zero_point, -rounding, rounding) - 1

    # The estimate is floor(slope) * (sum - base). It falls behind by `lag` at most, so the base starts that far early.
    top = np.ceil(((high - low) * STEP - fewest) / slope)
    lag = (slope - np.floor(slope)) * ((high - low + 1) * STEP / slope + 2)
    base = np.floor((-most - lag) / slope)
    sure = sure_bits(-(slope * base + fewest), STEP)

    # Where that cannot be used, the sums that can occur are few enough to keep their differences from wrapping.
    usable = (sure > 0) & (base > least - (1 << 29)) & (top < greatest + (1 << 29))
    base = np.where(usable, base, np.clip(np.floor(-most / slope), least, greatest + 1))
    top = np.where(usable, top, np.clip(top, base, greatest + 1))
    fields = [top - base, layer.multipliers, np.where(usable, sure, 0) << 8 | 7 + right, base]
    return np.stack([field.astype(np.int64) for field in fields], axis=1)


def channel_params(layer: Filtering, weights: Array) -> Params:
    """A `struct mcucc_channels`. `weights` has a row of whole words for each channel."""
    finishing = records(layer)
    bias = layer.folded_bias() - finishing[:, -1]
    words = np.ascontiguousarray(weights).view("<i4")
    stream = np.column_stack([bias, words, finishing]).astype("<i4").ravel()
    return {"stream": stream, "count": layer.output_channels, "zero_point": layer.output.zero_point}


def clamp_variant(layer: Filtering) -> tuple[str, dict[str, int]]:
    """The clamp is built into a kernel: the end of its variant's name, and its bindings."""
    low, high = map(int, layer.clamp)
    return f"_{low + 128}_to_{high + 128}" if bounds.needs_clamp(layer) else "", {"low": low, "high": high}
