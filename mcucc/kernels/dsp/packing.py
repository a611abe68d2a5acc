"""The assembly kernels work on blocks of four output channels, whose constants are packed into words."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array

BLOCK = 4
MOST_LOOP_BYTES = 1024
"""An STM32F4's flash accelerator holds this much code. A longer loop would wait for flash on every pass."""


def zero_filled(values: Array, multiple: int) -> Array:
    """Appends zeros to the last axis, up to the next multiple."""
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % multiple)])


def blocks_of(channels: int) -> Array:
    """Returns the channels of each block. A last block that would be short overlaps the one before instead."""
    starts = np.minimum(np.arange(0, channels, BLOCK), max(channels - BLOCK, 0))
    return np.asarray(np.minimum(starts[:, None] + np.arange(BLOCK), channels - 1))


def words_of(values: Array, element: str) -> Array:
    """Converts the values to this NumPy type, and returns them as a row of words for each entry of the first axis."""
    return values.astype(element, order="C").reshape(len(values), values.size // len(values)).view("<u4")


def in_both_halves(value: int) -> int:
    return (value & 0xFFFF) * 0x10001
