"""The files of a folder of samples, which may have a subfolder for each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mcucc.util.errors import UsageError

CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
"""What file managers leave behind. Hidden files are skipped too."""
NAMED_FILES = 3
ANY_KIND = "images, sounds, tables or .npy files"


@dataclass(frozen=True)
class Folder:
    files: list[Path]
    """All of one kind, in the order of their paths."""
    classes: tuple[str, ...]
    """The subfolders, with those that are empty."""
    notes: tuple[str, ...]


def list_folder(folder: Path, kinds: Mapping[str, str], companion: str | None = None, wanted: str = ANY_KIND) -> Folder:
    """`kinds` gives the kind of data for each suffix. The commonest kind is taken.

    Files with the suffix `companion` describe the samples, so they are not reported as ignored.
    """
    entries = _entries(folder)
    subfolders = [entry for entry in entries if entry.is_dir()]
    loose = [entry for entry in entries if not entry.is_dir()]
    nested = [file for each in subfolders for file in _files_under(each, {folder.resolve()})]
    has_classes = any(file.suffix.lower() in kinds for file in nested)
    candidates = [file for file in (nested if has_classes else loose) if file.suffix.lower() in kinds]
    if not candidates:
        raise UsageError(f"{folder} holds no {wanted}.")
    # A detector's images come with a text file each, which must not outnumber them.
    counts = Counter(kinds[file.suffix.lower()] for file in candidates)
    kind = max(counts, key=lambda each: counts[each] * (1 if each == "table" else 2))
    files = [file for file in candidates if kinds[file.suffix.lower()] == kind]
    notes = []
    if ignored := sorted(each for each in {*loose, *nested}.difference(files) if each.suffix != companion):
        named = ", ".join(str(file.relative_to(folder)) for file in ignored[:NAMED_FILES])
        more = f" and {len(ignored) - NAMED_FILES:,} more files" * (len(ignored) > NAMED_FILES)
        notes.append(f"Of {folder}, this is ignored: {named}{more}.")
    return Folder(files, tuple(each.name for each in subfolders) if has_classes else (), tuple(notes))


def _files_under(folder: Path, parents: set[Path]) -> list[Path]:
    """`parents` keeps a link that leads back up from being followed for ever."""
    if (real := folder.resolve()) in parents:
        return []
    found = (_files_under(entry, parents | {real}) if entry.is_dir() else [entry] for entry in _entries(folder))
    return [file for files in found for file in files]


def _entries(folder: Path) -> list[Path]:
    try:
        entries = [
            each for each in folder.iterdir() if not each.name.startswith(".") and each.name.lower() not in CLUTTER
        ]
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}.") from None
    return sorted(entries, key=lambda entry: entry.name)
