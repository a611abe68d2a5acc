"""Reads a model's bytes, whatever its format."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from mcucc.formats import foreign
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit

Source: TypeAlias = str | os.PathLike[str] | bytes

# A protocol buffer has no signature, so this goes by its first fields: the version, then any that may follow it.
_ONNX_START = re.compile(rb"\x08[\x02-\x20][\x12\x1a\x22\x28\x32\x3a\x42]")


@dataclass(frozen=True)
class Contents:
    data: bytes
    subject: str
    """What a message calls the file."""
    folder: Path | None = None
    """Where the file is, unless it was given as bytes."""

    @property
    def is_onnx(self) -> bool:
        return bool(_ONNX_START.match(self.data))


def read_source(source: Source) -> Contents:
    if isinstance(source, bytes):
        contents = Contents(source, "The file")
    else:
        contents = Contents(_read(Path(source)), os.fspath(source), Path(source).parent)
    check_limit(len(contents.data), limits.MAX_FILE_BYTES, "bytes in a file")
    return contents


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise ModelError(f"{path} {foreign.describe_folder(path)}")
        with path.open("rb") as file:
            return file.read(limits.MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise ModelError(f"{path} does not exist. Check the model's path.") from None
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror}.") from None
