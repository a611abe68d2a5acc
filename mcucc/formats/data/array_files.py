"""Arrays in NumPy's files, and as raw bytes."""

from __future__ import annotations

import functools
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy

from mcucc.formats.data.values import Values, in_memory
from mcucc.ir import Array, Shape, Tensor
from mcucc.util.errors import UsageError

Opener: TypeAlias = Callable[[], AbstractContextManager[IO[bytes]]]

DAMAGE = (ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from None


def open_npy(path: Path) -> Values:
    return _array(str(path), lambda: opened(path))


def open_npz(path: Path) -> dict[str, Callable[[], Values]]:
    """By their keys. An array is opened only when it is called for, so the others may hold anything."""

    @contextmanager
    def member(name: str) -> Iterator[IO[bytes]]:
        with opened(path) as file, zipfile.ZipFile(file) as archive, archive.open(name) as content:
            yield content

    with _undamaged(str(path)), opened(path) as file, zipfile.ZipFile(file) as archive:
        keys = {name.removesuffix(".npy"): name for name in archive.namelist()}
    return {
        key: functools.partial(_array, f"{path}: {key}", functools.partial(member, name)) for key, name in keys.items()
    }


def open_raw(path: Path, tensor: Tensor) -> Values:
    with opened(path):
        size = path.stat().st_size
    if not size or not tensor.nbytes or size % tensor.nbytes:
        raise UsageError(f"{path} has {size:,} bytes, and each frame of {tensor!r} needs {tensor.nbytes:,}.")
    return _streamed(str(path), lambda: opened(path), 0, tensor.dtype.numpy, (size // tensor.nbytes, *tensor.shape))


def _array(name: str, opener: Opener) -> Values:
    with _undamaged(name), opener() as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, is_column_major, dtype = read_header(file)
        offset = file.tell()
        if min(shape, default=0) < 0 or not dtype.itemsize:
            raise ValueError
    if dtype.hasobject:
        raise UsageError(
            f"{name} holds Python objects. Save it as numbers or text, with .astype(float) or .astype(str)."
        )
    values = _streamed(name, opener, offset, dtype, shape)
    return in_memory(name, replace(values, shape=shape[::-1]).whole().T) if is_column_major else values


def _streamed(name: str, opener: Opener, offset: int, dtype: np.dtype[Any], shape: Shape) -> Values:
    def pieces(size: int) -> Iterator[Array]:
        with _undamaged(name), opener() as file:
            file.seek(offset)
            for left in range(math.prod(shape), 0, -size):
                count = min(size, left)
                yield np.frombuffer(file.read(count * dtype.itemsize), dtype, count)

    return Values(name, dtype, shape, pieces)


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        raise UsageError(f"{name} is damaged, or is not NumPy's file of plain numeric arrays.") from None
