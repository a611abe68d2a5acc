"""Requantisation by an estimate in 32 bits, with a proof of when it can be trusted. See runtime_c/thumb/finish.h."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.ir.step import table
from mcucc.kernels import Unmet
from mcucc.kernels.common import bounds, forms
from mcucc.kernels.common.layers import AnyFiltering, Filtering
from mcucc.kernels.common.steps import Params

STEP = 1 << 24
"""One step of the output, in an estimate."""


def scalable(given: AnyFiltering) -> AnyFiltering | Unmet | None:
    """Returns the layer to pack, if no sum or difference of two sums can wrap, and no scale is 128 or more."""
    if not (layer := bounds.simplify_constant_channels(given)):
        return None
    least, greatest = layer.accumulator_range()
    in_range = bounds.never_wraps(layer) & (greatest - least < 1 << 29) & (layer.shifts <= 7)
    return layer if in_range.all() else Unmet("a channel's sums span 2^29 or more, or its scale is 128 or more")


def records(layer: Filtering) -> Array:
    """Returns the four words with which finish.h scales each channel: range, multiplier, mask and shift, and base."""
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
    excess = np.clip(1 - slope * base - fewest, 1, STEP)
    mask = STEP - 2 ** np.ceil(np.log2(excess)).astype(np.int64)

    # Where that cannot be used, the sums that can occur are few enough to keep their differences from wrapping.
    usable = (mask > 0) & (base > least - (1 << 29)) & (top < greatest + (1 << 29))
    base = np.where(usable, base, np.clip(np.floor(-most / slope), least, greatest + 1))
    top = np.where(usable, top, np.clip(top, base, greatest + 1))
    fields = [top - base, layer.multipliers, np.where(usable, mask, 0) << 8 | 7 + right, base]
    return np.stack([field.astype(np.int64) for field in fields], axis=1)


def channel_params(layer: Filtering, weights: Array, order: str, group: int = 1, *, shared: bool = False) -> Params:
    """Returns a `struct mcucc_channels`. `weights` has a row of whole words for each channel, and `order` describes it.

    The words of the channels in a group are interleaved. With `shared`, the first channel's record serves all.
    """
    groups = forms.channel_groups(layer, group)
    finishing = records(layer)
    bias, words = layer.folded_bias() - finishing[:, -1], np.ascontiguousarray(weights).view("<i4")
    parts = bias[groups], words[groups].transpose(0, 2, 1), finishing[groups][..., : 4 * (not shared)]
    each, record = f"{group} x " * (group > 1), "[range, multiplier, mask and shift, base]"
    before, after = (f"One {record}, then ", "") if shared else ("", f", {each}{record}")
    layout = (
        f"{before}{len(groups)} x [{each}int32 bias, {words.shape[1]} x {each}word of int8 weights{after}]. "
        f"The words of weights go {order}."
    )
    blocks = np.column_stack([part.reshape(len(groups), part[0].size) for part in parts])
    packed = np.concatenate([finishing[0, : 4 * shared], blocks.ravel()]).astype("<u4")
    return {
        "packed": table(packed, "filters", layout),
        "count": layer.output_channels,
        "zero_point": layer.output.zero_point,
    }


def clamp_variant(layer: Filtering) -> tuple[str, dict[str, int]]:
    """The clamp is built into a kernel. Returns the suffix of its variant, and its bindings."""
    low, high = map(int, layer.clamp)
    return f"_{low + 128}_to_{high + 128}" if bounds.needs_clamp(layer) else "", {"low": low, "high": high}
