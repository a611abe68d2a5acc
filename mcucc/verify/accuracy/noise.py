"""The signal-to-noise ratio between two models' values."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array

LEAST_POWER = 1e-30
"""Stands in for none at all, so that every ratio is finite."""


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
