"""Folders for the files that compilers, interpreters, QEMU and flashers are given."""

from __future__ import annotations

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcucc.util.errors import ToolError


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with needing_temporary_space(), tempfile.TemporaryDirectory(prefix="mcucc-") as name:
        yield Path(name)


@contextmanager
def needing_temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise ToolError(f"Cannot write temporary files: {error.strerror}. Free some space, or set TMPDIR.") from None
