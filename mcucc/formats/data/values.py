"""Arrays that are read a piece at a time, so that they may be larger than memory."""

from __future__ import annotations

import itertools
import math
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcucc.formats.data.frames import MAX_BYTES
from mcucc.ir import Array, Shape
from mcucc.util.errors import UsageError
from mcucc.util.temporary import needing_temporary_space

BLOCK_SIZE = 1 << 18
SPOOL_BYTES = 16 << 20
"""How much of what was decoded is kept in memory, before all of it goes to a temporary file."""


@dataclass(frozen=True)
class Values:
    name: str
    """Where they are from, for messages."""
    dtype: np.dtype[Any]
    shape: Shape
    pieces: Callable[[int], Iterator[Array]]
    """Reads them from the start, as flat arrays of this size. The last may be shorter."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def blocks(self) -> Iterator[Array]:
        return self.pieces(BLOCK_SIZE)

    def whole(self) -> Array:
        if self.size * self.dtype.itemsize > MAX_BYTES:
            raise UsageError(
                f"{self.name} must be read whole, and is past the limit of {MAX_BYTES >> 20} MiB for that."
            )
        return np.concatenate([np.empty(0, self.dtype), *self.blocks()]).reshape(self.shape)


def in_memory(name: str, array: Array) -> Values:
    def pieces(size: int) -> Iterator[Array]:
        flat = array.reshape(-1)
        return (flat[start : start + size] for start in range(0, flat.size, size))

    return Values(name, array.dtype, array.shape, pieces)


def spooled(name: str, arrays: Iterable[Array]) -> Values:
    """Joins one or more arrays of one type along their first axis. So slow formats are decoded only once."""
    file = tempfile.SpooledTemporaryFile(SPOOL_BYTES, prefix="mcucc-")  # noqa: SIM115

    def pieces(size: int) -> Iterator[Array]:
        for start in range(0, length * math.prod(first.shape[1:]), size):
            file.seek(start * first.itemsize)
            yield np.frombuffer(file.read(size * first.itemsize), first.dtype)

    weakref.finalize(pieces, file.close)
    rest = iter(arrays)
    first, length = next(rest), 0
    for array in itertools.chain([first], rest):
        with needing_temporary_space():
            file.write(array.tobytes())
            file.flush()
        length += len(array)
    return Values(name, first.dtype, (length, *first.shape[1:]), pieces)
