"""The operators of TFLM's Signal library that have tuned kernels, in plain numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mcucc.ir import Array, Tensor


@dataclass(frozen=True)
class Windowing:
    """Each frame of int16 samples times the weights, shifted right and saturated."""

    input: Tensor
    weights: Tensor
    output: Tensor
    shift: int


@dataclass(frozen=True)
class RealFft:
    """The spectrum of each line of the input, with the tables of runtime_c/portable/signal/rfft.h."""

    input: Tensor
    output: Tensor
    points: int
    """Half of the transform's length."""
    places: Array
    twiddles: Array
    turns: Array


def twiddle_order(points: int, gap: int) -> Array:
    """The angles, in steps of a circle of `points`, of the last three legs of each radix-4 butterfly of a stage."""
    return np.outer(np.arange(gap) * (points // (4 * gap)), [1, 2, 3]).ravel()
