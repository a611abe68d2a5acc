"""Arrays, from the files that users keep them in."""

from __future__ import annotations

import io
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from mcucc.formats.data.frames import MAX_BYTES
from mcucc.formats.data.table_text import parse_table
from mcucc.ir import Array, Tensor
from mcucc.util.errors import UsageError

MAX_TEXT_BYTES = 32 << 20


def load_table(path: Path) -> tuple[Array, int]:
    """The numbers, and the line where they start."""
    return parse_table(_read(path, MAX_TEXT_BYTES), str(path))


def load_numpy(path: Path) -> dict[str, Array]:
    try:
        loaded = np.load(io.BytesIO(_read(path, MAX_BYTES)))
        if isinstance(loaded, np.ndarray):
            return {"in0": loaded}
        _check_size(path, sum(member.file_size for member in loaded.zip.infolist()), MAX_BYTES)
        return {key: np.asarray(loaded[key]) for key in loaded}
    except (ValueError, EOFError, OSError, MemoryError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error):
        raise UsageError(f"{path} is damaged, or is not NumPy's file of plain numeric arrays.") from None


def load_raw(path: Path, tensor: Tensor) -> Array:
    data = _read(path, MAX_BYTES)
    if not data or not tensor.nbytes or len(data) % tensor.nbytes:
        raise UsageError(f"{path} has {len(data):,} bytes, and each frame of {tensor!r} needs {tensor.nbytes:,}.")
    return np.frombuffer(data, tensor.dtype.numpy).reshape(-1, *tensor.shape)


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    _check_size(path, len(data), limit)
    return data


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise UsageError(f"{path} holds more than {limit >> 20} MiB, which is the limit. Use fewer frames.")
