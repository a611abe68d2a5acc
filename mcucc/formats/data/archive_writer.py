"""Writes frames as an .npz file, holding only one in memory at a time."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import IO

from numpy.lib import format as npy

from mcucc.ir import Array, Tensor
from mcucc.util.temporary import needing_temporary_space


class ArchiveWriter(ExitStack):
    """Keeps the frames in temporary files until its `with` block ends."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self._tensors = tensors
        self._files = [self.enter_context(tempfile.TemporaryFile(prefix="mcucc-")) for _ in tensors]  # noqa: SIM115
        self._count = 0

    def add(self, frame: Sequence[Array]) -> None:
        """An array for each of the tensors, in its own type."""
        with needing_temporary_space():
            for file, array in zip(self._files, frame, strict=True):
                file.write(array.tobytes())
                file.flush()
        self._count += 1

    def write(self, target: IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w") as archive:
            for (key, tensor), file in zip(self._tensors.items(), self._files, strict=True):
                header = {
                    "descr": tensor.dtype.numpy.str,
                    "fortran_order": False,
                    "shape": (self._count, *tensor.shape),
                }
                with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                    npy.write_array_header_1_0(member, header)
                    file.seek(0)
                    shutil.copyfileobj(file, member)
