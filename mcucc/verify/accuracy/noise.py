"""The signal-to-noise ratio between two models' values."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array

LEAST_POWER = 1e-30
"""Stands in for none at all, so that every ratio is finite."""
LEAST_VALUES_TO_FIT = 8
"""A gain that is fitted to fewer values of a channel would explain much of any noise."""


@dataclass
class Noise:
    """Sums over any number of frames."""

    signal: float = 0.0
    noise: float = 0.0

    def add(self, actual: Array, wanted: Array) -> None:
        wanted = wanted.astype(np.float64).ravel()
        with np.errstate(invalid="ignore", over="ignore"):
            self.signal += float(np.square(wanted).sum())
            self.noise += float(np.square(actual.ravel() - wanted).sum())

    @property
    def ratio(self) -> float:
        """Of noise to signal."""
        return self.noise / max(self.signal, LEAST_POWER)

    @property
    def snr_db(self) -> float:
        return 10 * (math.log10(max(self.signal, LEAST_POWER)) - math.log10(max(self.noise, LEAST_POWER)))


class ChannelNoise:
    """Likewise for a tensor inside a model, where a quantiser may have given each channel a gain of its own."""

    def __init__(self) -> None:
        self._plain, self._count = Noise(), 0
        self._sums = np.zeros((3, 1))

    def add(self, actual: Array, wanted: Array) -> None:
        """The channels are the last axis."""
        self._plain.add(actual, wanted)
        mine, other = (np.atleast_2d(each).astype(np.float64) for each in (actual, wanted))
        products = np.stack([mine * mine, mine * other, other * other])
        self._sums = self._sums + products.sum(axis=tuple(range(1, mine.ndim)))
        self._count += math.prod(mine.shape[:-1])

    def total(self, *, may_be_rescaled: bool) -> Noise:
        """What is left after the best positive gains, if they explain most of the difference."""
        own, shared, wanted = self._sums
        left = float((wanted - np.maximum(shared, 0) ** 2 / np.maximum(own, LEAST_POWER)).sum())
        is_rescaled = may_be_rescaled and self._count >= LEAST_VALUES_TO_FIT and left < self._plain.noise / 2
        return Noise(self._plain.signal, max(left, 0)) if is_rescaled else self._plain
