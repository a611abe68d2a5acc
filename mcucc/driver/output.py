"""Puts generated files in a folder: all of them or none, and never at the cost of the user's own."""

from __future__ import annotations

import errno
import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mcucc.util.errors import McuccError

MANIFEST = "mcucc-manifest.json"
MANIFEST_VERSION = 1


def write_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Removes what only an earlier build put there. A file that stays the same keeps its date, for make's sake."""
    manifest = (
        json.dumps({"version": MANIFEST_VERSION, "license": "Apache-2.0", "files": sorted(files)}, indent=2) + "\n"
    )
    contents = {path: _encoded(text) for path, text in {**files, MANIFEST: manifest}.items()}
    try:
        earlier = _listed(folder)
        changed = {path: content for path, content in contents.items() if not _holds(folder / path, content)}
        for path in changed:
            if path not in (*earlier, MANIFEST) and (folder / path).exists():
                raise McuccError(f"{folder / path} is not from an earlier build. Move it, or choose another folder.")
        _replace(folder, changed, [path for path in earlier if path not in contents])
    except OSError as error:
        raise McuccError(f"Cannot write to {folder}: {error.strerror}. Nothing in it was changed.") from None


def write_file(path: Path, content: str | bytes) -> None:
    """One file, whole or not at all. A link, a pipe or a device is written through, and never replaced."""
    data = _encoded(content)
    try:
        if path.is_dir():
            raise McuccError(f"{path} is a folder. Give the path of a file.")
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            real = Path(os.path.realpath(path))
            _replace(real.parent, {real.name: data}, [])
    except OSError as error:
        raise McuccError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from None


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _listed(folder: Path) -> list[str]:
    manifest = folder / MANIFEST
    if not manifest.exists():
        return []
    try:
        paths = [Path(path) for path in json.loads(manifest.read_bytes())["files"]]
    except (ValueError, KeyError, TypeError):
        raise McuccError(f"{manifest} is damaged. Remove it and the files that mcucc generated.") from None
    return [path.as_posix() for path in paths if not path.anchor and ".." not in path.parts]


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content


def _replace(folder: Path, contents: Mapping[str, bytes], stale: list[str]) -> None:
    """Everything is written before anything is moved into place, and each move can be undone."""
    with ExitStack() as cleanup, ExitStack() as undo:
        for directory in sorted({parent for path in contents for parent in (folder / path).parents}):
            if not directory.is_dir():
                if os.path.lexists(directory):
                    raise OSError(errno.ENOTDIR, f"{directory} is in the way, and is no folder")
                directory.mkdir()
                undo.callback(shutil.rmtree, directory, ignore_errors=True)
        staging = Path(tempfile.mkdtemp(prefix=".mcucc-", dir=folder))
        cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
        for index, content in enumerate(contents.values()):
            (staging / str(index)).write_bytes(content)
        with _uninterrupted():
            for index, path in enumerate([*contents, *stale]):
                target, kept = folder / path, staging / f"old-{index}"
                if target.is_file():
                    target.replace(kept)
                    undo.callback(kept.replace, target)
                if path in contents:
                    (staging / str(index)).replace(target)
                    undo.callback(target.unlink)
            undo.pop_all()
            for directory in sorted({parent for path in stale for parent in Path(path).parents[:-1]}, reverse=True):
                with suppress(OSError):  # it is not empty
                    (folder / directory).rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the end. Only the main thread receives it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = []
    handler = signal.signal(signal.SIGINT, lambda *_: received.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)
