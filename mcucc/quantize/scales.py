"""Chooses the scale and zero point of each activation."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, DType, Graph, Node, Quantization, Tensor
from mcucc.quantize.forms import fixed_scale, is_real, keeps_scale
from mcucc.quantize.loops import is_in_loop
from mcucc.quantize.needed_ranges import EVERYTHING, Interval
from mcucc.quantize.recording import Recording
from mcucc.quantize.samples import overflow_error

TAIL_VALUES = 2000
"""At most this many of a tensor's recorded values may be clipped, at each end."""
LEAST_RANGE = 1e-12
BEYOND = np.arange(0.25, 7, 0.5)
"""Distances past the largest value, in lengths of the tail."""


@dataclass(frozen=True)
class Tail:
    """The values at one end of a range, as distances from zero."""

    values: Array
    weights: Array

    @staticmethod
    def of(samples: Array, limit: float) -> Tail:
        """New data goes beyond the recorded values. So some that together count as one are added past the largest.

        They follow an exponential tail, whose length is how far apart the samples' largest values lie.
        """
        peaks = np.sort(samples.reshape(len(samples), -1).max(axis=1, initial=0))[-max(len(samples) // 16, 8) :]
        spread = (peaks[1:] - peaks[0]).mean() if len(peaks) > 1 and peaks[0] < peaks[-2] < peaks[-1] else 0
        beyond = np.minimum(peaks[-1] + spread * 0.8 * BEYOND, max(limit, peaks[-1]))
        flat = samples.ravel()
        rough = flat[:: 1 + flat.size // 100_000]  # Selecting among all the values would take much longer.
        flat = flat[flat >= max(np.quantile(rough, max(1 - TAIL_VALUES / flat.size, 0.9)), LEAST_RANGE)]
        values, counts = np.unique(flat, return_counts=True)
        return Tail(
            np.append(values, beyond).astype(np.float64), np.append(counts, np.exp(-BEYOND) / np.exp(-BEYOND).sum())
        )

    @staticmethod
    def joined(tails: Sequence[Tail]) -> Tail:
        return Tail(np.concatenate([each.values for each in tails]), np.concatenate([each.weights for each in tails]))

    def clipping_errors(self) -> tuple[Array, Array]:
        """Places where the range might end, and the sum of squared errors if it ends there."""
        order = np.argsort(-self.values, kind="stable")
        values, weights = self.values[order], self.weights[order]
        ends = np.linspace(values[0], max(values[-1], values[0] / 8), 160)
        beyond = np.searchsorted(-values, -ends, "right") - 1
        count, total, squares = (np.cumsum(weights * values**power)[beyond] for power in range(3))
        return ends, (squares - 2 * ends * total + ends**2 * count).clip(0)


@dataclass(frozen=True)
class Spread:
    """What is known of the values of tensors that share a scale."""

    below: Tail
    above: Tail
    count: int
    """Of the values that rounding changes, which zeros are not."""

    def best_range(self, dtype: DType, clipping_weight: float) -> Interval:
        """The range with the least squared error, where errors from clipping count `clipping_weight` times."""
        (lows, low_errors), (highs, high_errors) = self.below.clipping_errors(), self.above.clipping_errors()
        widths = lows[:, None] + highs if dtype is DType.INT8 else 2 * np.maximum(lows[:, None], highs)
        rounding = self.count * (widths / np.ptp(dtype.limits)) ** 2 / 12
        errors = rounding + clipping_weight * (low_errors[:, None] + high_errors)
        low, high = np.unravel_index(errors.argmin(), errors.shape)
        return -float(lows[low]), float(highs[high])


@dataclass(frozen=True)
class Group:
    """Tensors that are quantised alike."""

    tensors: list[Tensor]
    spread: Spread | Quantization
    """A quantisation, if there is nothing to choose."""


def covering(low: float, high: float, dtype: DType) -> Quantization:
    """Zero is always exact, and on int16 the zero point is 0."""
    low, high, (least, greatest) = min(low, 0), max(high, 0), dtype.limits
    if high - low < LEAST_RANGE:
        low, high = -1, 1
    if dtype is DType.INT16:
        return Quantization.per_tensor(max(-low, high) / greatest)
    levels = greatest - least
    below = min(max(round(-low / (high - low) * levels), int(low < 0)), levels - int(high > 0))
    return Quantization.per_tensor(max(-low / max(below, 1), high / max(levels - below, 1)), least + below)


def sharing_tensors(
    graph: Graph, nodes: Collection[Node], dtype: DType
) -> list[tuple[list[Tensor], Quantization | None]]:
    """The sets of tensors that are quantised alike, each with its quantisation if an operator dictates that.

    Where a dictated one meets others, as in a CONCATENATION, it stays apart and is rescaled.
    """
    groups: dict[Tensor, list[Tensor]] = {}
    fixed: dict[Tensor, Quantization | None] = {}
    first_turn: dict[str, Tensor] = {}

    def join(tensors: Iterable[Tensor]) -> None:
        members = {id(group): group for group in (groups.setdefault(each, [each]) for each in tensors)}
        largest, *others = sorted(members.values(), key=len, reverse=True)
        for group in others:
            largest += group
            groups.update(dict.fromkeys(group, largest))

    for node in (node for node in graph.nodes if node in nodes):
        sources, results = (list(filter(is_real, side)) for side in (node.operands, node.outputs))
        dictated = {fixed.get(tensor) for tensor in sources} if keeps_scale(node) else {fixed_scale(node, dtype)}
        if len(dictated) == 1 and None not in dictated:
            fixed |= dict.fromkeys(results, dictated.pop())
        free = [tensor for tensor in (*sources, *results) if not tensor.is_constant and tensor not in fixed]
        for tensor in free:
            join([tensor, first_turn.setdefault(tensor.name, tensor) if is_in_loop(tensor) else tensor])
        if free and keeps_scale(node):
            join(free)
    distinct = {id(group): group for group in groups.values()}
    return [*((group, None) for group in distinct.values()), *(([tensor], each) for tensor, each in fixed.items())]


def measure_groups(
    graph: Graph, nodes: Collection[Node], dtype: DType, values: Recording, needed: Mapping[Tensor, Interval]
) -> list[Group]:
    groups, producers = [], graph.producers()
    for tensors, fixed in sharing_tensors(graph, nodes, dtype):
        recorded = [tensor for tensor in tensors if tensor in values and tensor.size]
        # A tensor that only repeats others of its group adds nothing to what is known.
        measured = [each for each in recorded if each not in producers or producers[each].op != "RESHAPE"] or recorded
        is_input = len(measured) and measured[0] in graph.inputs and dtype is DType.INT8
        known = fixed or (_lattice(values[each] for each in measured) if is_input else None)
        if known or not measured:
            groups.append(Group(tensors, known or covering(0, 0, dtype)))
            continue
        spreads = [_spread(each, values, needed.get(each, EVERYTHING), producers.get(each)) for each in measured]
        below, above = (
            Tail.joined(tails) for tails in zip(*((each.below, each.above) for each in spreads), strict=True)
        )
        groups.append(Group(tensors, Spread(below, above, sum(each.count for each in spreads))))
    return groups


def _spread(tensor: Tensor, recording: Recording, needed: Interval, producer: Node | None) -> Spread:
    values = recording[tensor]
    values.clip(*needed, out=values)
    if not np.isfinite(values).all():
        assert producer
        raise overflow_error(producer)
    return Spread(Tail.of(-values, -needed[0]), Tail.of(values, needed[1]), int(np.count_nonzero(values)))


def _lattice(arrays: Iterable[Array]) -> Quantization | None:
    """Pixels and other data that had 8 bits before they were scaled get the same steps back, and lose nothing."""
    levels = np.zeros(0)
    for array in arrays:
        if len(np.unique(array.ravel()[:4096])) > 256 or len(levels := np.union1d(levels, array)) > 256:
            return None
    if len(levels) < 2:
        return None
    gaps = np.diff(levels)
    step = np.ptp(levels) / np.rint(gaps / np.median(gaps[gaps < 1.5 * gaps.min()])).sum()
    places = (levels - levels[0]) / step
    first, last = min(round(levels[0] / step), 0), max(round(levels[-1] / step), 0)
    if np.abs(places - np.rint(places)).max() > 0.2 or not 128 <= last - first <= 255:
        return None
    return Quantization.per_tensor(step, -128 - first)


def choose_scales(
    groups: Iterable[Group], graph: Graph, dtype: DType, clipping_weight: float
) -> dict[Tensor, Quantization]:
    """In the model's outputs, an error counts the same whether it comes from clipping or from rounding."""
    scales: dict[Tensor, Quantization] = {}
    for group in groups:
        chosen = group.spread
        if isinstance(chosen, Spread):
            weight = clipping_weight if set(graph.outputs).isdisjoint(group.tensors) else 1
            chosen = covering(*chosen.best_range(dtype, weight), dtype)
        scales |= dict.fromkeys(group.tensors, chosen)
    return scales
