"""Puts generated files in a folder: all of them or none, and never at the cost of the user's own.

An error or a signal leaves the old files or the new ones. If the process is killed or the power fails, some of the old
files or some of the new ones are left, but never both, and the next build completes the folder.
"""

from __future__ import annotations

import errno
import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from mcucc.util.errors import McuccError

Content: TypeAlias = str | bytes | Callable[[IO[bytes]], None]
"""What a file holds, or a function that writes it."""

MANIFEST = "mcucc-manifest.json"
MANIFEST_VERSION = 1
LOCK = ".mcucc-lock"
STAGING = ".mcucc-staging"
"""Both exist only while a build writes. Staged files are named by number, so that no glob of sources finds them."""
LOCK_SECONDS = 120
HELD_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


def write_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Removes what only an earlier build put there. A file that stays the same keeps its date, for make's sake."""
    contents = {path: _encoded(text) for path, text in files.items()}
    try:
        with _folders_made([folder]), _locked(folder):
            earlier = _listed(folder)
            changed = {path: content for path, content in contents.items() if not _holds(folder / path, content)}
            for path in changed:
                if path not in earlier and (folder / path).exists():
                    cure = "Move it, or choose another folder."
                    raise McuccError(f"{folder / path} is not from an earlier build. {cure}")
            stale = [path for path in earlier if path not in contents]
            shutil.rmtree(folder / STAGING, ignore_errors=True)  # a build that was killed left it
            if changed or not _holds(folder / MANIFEST, _manifest(contents)):
                _replace(folder, changed, stale, _manifest([*contents, *stale]), _manifest(contents))
    except OSError as error:
        raise McuccError(f"Cannot write to {folder}: {error.strerror}. Nothing in it was changed.") from None


def write_file(path: Path, content: Content) -> None:
    """One file, whole or not at all. A link, a pipe or a device is written through, and never replaced."""
    try:
        if path.is_dir():
            raise McuccError(f"{path} is a folder. Give the path of a file.")
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                _write(file, content)
            return
        real = Path(os.path.realpath(path))
        with (
            _signals_held(),
            _folders_made([real.parent]),
            tempfile.TemporaryDirectory(prefix=".mcucc-", dir=real.parent) as staging,
        ):
            _stage(Path(staging, "new"), content).replace(real)
    except OSError as error:
        raise McuccError(f"Cannot write {path}: {error.strerror}. Nothing was changed.") from None


def _encoded(content: str | bytes) -> bytes:
    """A file name that is not UTF-8 gets its own bytes back."""
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def _manifest(paths: Iterable[str]) -> bytes:
    document = {"version": MANIFEST_VERSION, "license": "Apache-2.0", "files": sorted(paths)}
    return _encoded(json.dumps(document, indent=2) + "\n")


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


def _replace(folder: Path, changed: Mapping[str, bytes], stale: Sequence[str], interim: bytes, final: bytes) -> None:
    """`interim` is a manifest of the old and new files together, by which the next build knows whatever is left.

    Everything is written before anything is moved, and each move can be undone. Every old file is moved out before
    the first new one is moved in, and each stage reaches the disk before the next begins.
    """
    staging, manifest = folder / STAGING, folder / MANIFEST
    targets = [folder / path for path in changed]
    outgoing = [file for file in (*targets, *(folder / path for path in stale)) if file.is_file()]
    folders = {file.parent for file in (manifest, *targets, *outgoing)}
    with _folders_made(folders), ExitStack() as cleanup, ExitStack() as undo:
        staging.mkdir()
        cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
        incoming = [_stage(staging / str(index), content) for index, content in enumerate(changed.values())]
        interim_file, final_file = _stage(staging / "interim", interim), _stage(staging / "final", final)
        earlier_file = _stage(staging / "earlier", manifest.read_bytes()) if manifest.exists() else None

        def move(pairs: Iterable[tuple[Path, Path]]) -> None:
            for source, target in pairs:
                source.replace(target)
                undo.callback(target.replace, source)
            _sync_folders(folders)

        interim_file.replace(manifest)
        undo.callback(lambda: earlier_file.replace(manifest) if earlier_file else manifest.unlink())
        _sync_folders([folder])
        move((file, staging / f"old-{index}") for index, file in enumerate(outgoing))
        move(zip(incoming, targets, strict=True))
        final_file.replace(manifest)
        undo.pop_all()
        _remove_if_empty(folder / parent for path in stale for parent in Path(path).parents[:-1])


def _stage(path: Path, content: Content) -> Path:
    with path.open("wb") as file:
        _write(file, content)
        file.flush()
        os.fsync(file.fileno())
    return path


def _write(file: IO[bytes], content: Content) -> None:
    if callable(content):
        content(file)
    else:
        file.write(_encoded(content))


def _sync_folders(folders: Iterable[Path]) -> None:
    """Waits until the renames in them are on the disk. Windows and some file systems have no way to ask for that."""
    for folder in folders:
        with suppress(OSError), ExitStack() as closing:
            descriptor = os.open(folder, os.O_RDONLY)
            closing.callback(os.close, descriptor)
            os.fsync(descriptor)


@contextmanager
def _folders_made(folders: Iterable[Path]) -> Iterator[None]:
    """Makes them, with their parents. If the block fails, the new ones are removed again."""
    missing = {each for folder in folders for each in (folder, *folder.parents) if not each.is_dir()}
    made = []
    try:
        for folder in sorted(missing):
            try:
                folder.mkdir(exist_ok=True)
            except FileExistsError:
                raise OSError(errno.ENOTDIR, f"{folder} is in the way, and is no folder") from None
            made.append(folder)
        yield
    except BaseException:
        _remove_if_empty(made)
        raise


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Waits for any other build that is writing to the folder. Signals are held back from then on."""
    import filelock  # slow to import

    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=LOCK_SECONDS)
    except filelock.Timeout:
        raise OSError(errno.EBUSY, f"another build has been writing to it for {LOCK_SECONDS} s") from None
    with _signals_held(), lock:
        try:
            yield
        finally:
            # A waiting build sees that its file is gone, and makes another. On Windows, filelock removes the file.
            with suppress(OSError):
                (folder / LOCK).unlink()


@contextmanager
def _signals_held() -> Iterator[None]:
    """Holds Ctrl-C and requests to stop back until the end. Only the main thread can."""
    received: list[int] = []
    try:
        with ExitStack() as restore:
            for number in HELD_SIGNALS if threading.current_thread() is threading.main_thread() else ():
                if (handler := signal.getsignal(number)) is not None:  # None was not set from Python
                    restore.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: received.append(number))
            yield
    finally:
        for number in received:
            signal.raise_signal(number)
