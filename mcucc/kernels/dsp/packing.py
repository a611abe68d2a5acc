"""What the assembly kernels have in common: blocks of channels, packed in words."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array

BLOCK = 4
MOST_LOOP_BYTES = 1024
"""All that an STM32F4's flash accelerator holds."""


def zero_filled(values: Array, multiple: int) -> Array:
    """With zeros up to the next multiple in the last axis."""
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % multiple)])


def blocks_of(channels: int) -> Array:
    """The channels of each block. A last block that would be short goes back over channels of the one before."""
    starts = np.minimum(np.arange(0, channels, BLOCK), max(channels - BLOCK, 0))
    return np.asarray(np.minimum(starts[:, None] + np.arange(BLOCK), channels - 1))


def words_of(values: Array, element: str) -> Array:
    """A row of words for each entry of the first axis, which holds its values as elements of this NumPy type."""
    return values.astype(element, order="C").reshape(len(values), values.size // len(values)).view("<u4")


def in_both_halves(value: int) -> int:
    return (value & 0xFFFF) * 0x10001
