"""Frames: one array for each input or output, with the runs along its first axis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array, Shape, Tensor
from mcucc.util.errors import UsageError

Frames: TypeAlias = list[Array]

SEED = 2024
MAX_BYTES = 256 << 20
"""Of all frames together."""
MAX_FRAMES = 100_000


def each_frame(inputs: Frames) -> Iterator[list[Array]]:
    return ([array[index, ...] for array in inputs] for index in range(frame_count(inputs)))


def stacked(frames: Sequence[Sequence[Array]]) -> Frames:
    return [np.stack(column) for column in zip(*frames, strict=True)]


def frame_count(inputs: Frames) -> int:
    return len(inputs[0]) if inputs else 1


def default_frame_count(inputs: Sequence[Tensor], has_state: bool) -> int:
    """Enough to show a fault in the state, and few enough to send over a UART in seconds."""
    most = 24 if has_state else 6
    return min(max(64_000 // max(1, sum(tensor.nbytes for tensor in inputs)), 3), most)


def generate_inputs(inputs: Sequence[Tensor], count: int) -> Frames:
    """The same for the same tensors, and more frames only add to fewer."""
    if count > MAX_FRAMES or count * sum(tensor.nbytes for tensor in inputs) > MAX_BYTES:
        raise UsageError(f"--frames {count} is past the limit of {MAX_FRAMES:,} frames or {MAX_BYTES >> 20} MiB.")
    return [
        np.stack([_values(tensor, np.random.default_rng([SEED, index, frame]), frame) for frame in range(count)])
        for index, tensor in enumerate(inputs)
    ]


def _values(tensor: Tensor, random: np.random.Generator, frame: int) -> Array:
    unit, dtype = _texture(tensor.shape, random, frame), tensor.dtype.numpy
    if dtype.kind in "fc":
        return np.asarray(2 * unit - 1, dtype)
    if dtype.kind == "b":
        return np.asarray(unit > 0.5)
    # Wide integers are mostly indices or divisors.
    low, high = tensor.dtype.limits if tensor.scale or dtype.itemsize <= 2 else (1, 2)
    return np.asarray(np.clip(np.floor(low + unit * (high - low + 1)), low, high), dtype)


def _texture(shape: Shape, random: np.random.Generator, frame: int) -> Array:
    """Values from 0 to 1. Noise alone saturates a classifier, so slow waves and faint noise take turns with it."""
    noise = random.random(shape)
    if frame % 3 == 0:
        return noise
    if frame % 3 == 1:
        phase = sum(axis * random.uniform(2, 12) / max(axis.size, 1) for axis in np.indices(shape, sparse=True))
        return np.asarray(0.45 + 0.45 * np.sin(phase + random.uniform(0, math.tau)) + 0.1 * noise)
    return np.asarray(random.uniform(0, 0.75) + 0.25 * noise)
