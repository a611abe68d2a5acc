"""The weights of an integer layer bound the sums and outputs of each channel, whatever the input.

A kernel may take a shortcut only where one of these shows that the result stays the same.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.fixed_point import requantize
from mcucc.kernels.common.layers import AnyFiltering, Depthwise, Filtering, Pairwise, Spatial


def fits(layer: Filtering, bits: int | Array) -> Array:
    """Whether each channel's accumulator, bias included, always fits a signed integer of this many bits."""
    least, greatest = layer.accumulator_range()
    limit = 2.0 ** (np.asarray(bits) - 1)
    return np.asarray((least >= -limit) & (greatest < limit))


def never_wraps(layer: Filtering) -> Array:
    """Whether each channel's accumulator keeps to 32 bits, also after a left shift. Only then is it monotonic."""
    return fits(layer, 32 - np.maximum(layer.shifts, 0))


def output_range(layer: Filtering) -> tuple[Array, Array]:
    """The least and greatest stored value of each channel, for a layer that is not `wide`."""
    low, high = map(int, layer.clamp)
    least, greatest = (
        np.clip(requantize(bound, layer.multipliers, layer.shifts) + layer.output.zero_point, low, high)
        for bound in layer.accumulator_range()
    )
    monotonic = never_wraps(layer)
    return np.where(monotonic, least, low), np.where(monotonic, greatest, high)


def needs_sign_fix(layer: Filtering) -> Array:
    """Whether a channel can give less than the zero point. If not, its last shift may round halves up."""
    return np.asarray((output_range(layer)[0] < layer.output.zero_point) & (layer.shifts < 0))


def needs_clamp(layer: Spatial | Pairwise) -> bool:
    """Whether the fused activation does more than saturating to the output's type does."""
    return tuple(layer.clamp) != tuple(layer.output.dtype.limits)


def simplify_constant_channels(layer: AnyFiltering) -> AnyFiltering | None:
    """If a channel's output is constant, replaces its weights and scale by small ones that give the same value.

    Training leaves such channels with biases above 2^30 and shifts past 31, and one of them could force a slower kernel
    on the whole layer. They get weights of 0, a multiplier of 2^30, a shift of -2, and the bias that then gives their
    value. Returns None unless the layer's input and output are int8.
    """
    if not layer.input.dtype is layer.output.dtype is DType.INT8:
        return None
    least, greatest = output_range(layer)
    constant = least == greatest
    if not constant.any():
        return layer
    by_weight = constant if isinstance(layer, Depthwise) else constant[:, None, None, None]
    return replace(
        layer,
        weights=np.where(by_weight, 0, layer.weights).astype(layer.weights.dtype),
        bias=np.where(constant, 8 * (least - layer.output.zero_point), layer.bias),
        multipliers=np.where(constant, 1 << 30, layer.multipliers),
        shifts=np.where(constant, -2, layer.shifts),
    )


def simplify_threshold_channels(layer: AnyFiltering) -> AnyFiltering:
    """If a channel has only two possible outputs, replaces its scale by the largest that gives the same ones.

    Such a channel just compares its accumulator with a threshold. Any scale serves whose steps are wide
    enough to hold the sums on each side, once the bias puts the threshold at the edge between the same two steps.
    """
    (least, greatest), (low, high) = output_range(layer), layer.accumulator_range()
    upper = greatest - layer.output.zero_point
    threshold = _first_reaching(upper, layer.multipliers, layer.shifts, low, high)
    bits = np.frexp(np.maximum(threshold - low, high - threshold + 1))[1].astype(np.int64).clip(3, 31)
    multipliers, shifts = np.full_like(bits, 1 << 30), 1 - bits  # a step is 2^bits
    edge = _first_reaching(upper, multipliers, shifts, (upper - 1) << bits, upper << bits)
    is_threshold = (greatest - least == 1) & never_wraps(layer) & ((np.abs(upper) + 2) << bits < 1 << 31)
    return replace(
        layer,
        bias=np.where(is_threshold, layer.bias - threshold + edge, layer.bias),
        multipliers=np.where(is_threshold, multipliers, layer.multipliers),
        shifts=np.where(is_threshold, shifts, layer.shifts),
    )


def _first_reaching(steps: Array, multipliers: Array, shifts: Array, below: Array, above: Array) -> Array:
    """The least accumulator that is scaled to `steps` or more, found between one that is not and one that is."""
    while (above - below > 1).any():
        middle = (below + above) >> 1
        reaches = requantize(middle, multipliers, shifts) >= steps
        below, above = np.where(reaches, below, middle), np.where(reaches, middle, above)
    return above
