"""Cuts an axis into spans: runs of outputs whose windows have the same taps inside the input."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mcucc.ir import Array
from mcucc.kernels.common.layers import Axis


class Span(NamedTuple):
    """As `struct mcucc_fpu_span` of runtime_c/fpu/window.h, but counting pixels and taps in place of bytes."""

    first: int
    end: int
    input: int
    output: int
    tap: int
    taps: int

    @property
    def size(self) -> int:
        return self.end - self.first


def spans_of(axis: Axis) -> list[Span]:
    starts = np.arange(axis.output) * axis.stride - axis.padding
    first = np.maximum(0, -(starts // axis.dilation))
    end = np.minimum(axis.kernel, (axis.input - 1 - starts) // axis.dilation + 1)
    return _runs(first * axis.dilation - axis.padding, first, end - first, phase=0)


def transposed_spans_of(axis: Axis) -> list[Span]:
    """The outputs of one phase of the stride are an ordinary convolution, with the taps in `transposed_taps`' order."""
    places, spans = np.argsort(transposed_taps(axis)), []
    for phase in range(min(axis.stride, axis.output)):
        spread = np.arange(phase, axis.output, axis.stride) + axis.padding
        first = np.maximum(0, (spread - axis.kernel) // axis.stride + 1)
        count = np.minimum(spread // axis.stride + 1, axis.input) - first
        taps = places[np.clip(spread - first * axis.stride, 0, axis.kernel - 1)]
        spans += _runs(first - np.arange(len(first)), taps, count, phase)
    return spans


def transposed_taps(axis: Axis) -> list[int]:
    """Returns the taps by phase, and within one in the order of the inputs that they multiply."""
    return sorted(range(axis.kernel), key=lambda tap: (tap % axis.stride, -tap))


def _runs(inputs: Array, first_taps: Array, counts: Array, phase: int) -> list[Span]:
    facts = np.stack([inputs, first_taps, counts], axis=1)
    starts = [0, *(np.flatnonzero((facts[1:] != facts[:-1]).any(axis=1)) + 1).tolist()]
    return [
        Span(start, end, int(inputs[start]), phase, int(first_taps[start]), int(counts[start]))
        for start, end in zip(starts, [*starts[1:], len(facts)], strict=True)
    ]
