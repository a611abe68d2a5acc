"""Finds the clips in what a user gives an audio front end: sound files, folders of them, and arrays of samples."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.formats.data import archive_keys
from mcucc.formats.data.array_files import open_npy, open_npz
from mcucc.formats.data.folders import list_folder
from mcucc.formats.data.sounds import SUFFIXES, as_pcm, read_sound, resampled
from mcucc.formats.data.values import Values, in_memory
from mcucc.ir import Array
from mcucc.util.errors import UsageError

FORMS = "With --audio, --data takes .wav or .flac files, folders of them, or samples in a .npy or .npz file."


@dataclass(frozen=True)
class Sound:
    name: str
    source: Path | Array
    """A file, or samples at the front end's own rate."""

    def pcm(self, rate: int) -> tuple[Array, list[str]]:
        """One channel of 16 bits, and what had to be done for that."""
        if not isinstance(self.source, Path):
            return (self.source if self.source.dtype == np.int16 else as_pcm(self.source).astype(np.int16)), []
        channels, own_rate, is_16_bits = read_sound(self.source)
        if not (channels.size and np.isfinite(channels).all()):
            raise UsageError(f"{self.source} holds {'NaN or infinity' if channels.size else 'no sound'}.")
        samples = channels.mean(axis=1)
        samples = samples if own_rate == rate else resampled(samples, own_rate, rate)
        changes = {
            "mixed down to one channel": channels.shape[1] > 1,
            f"resampled from {own_rate:,} Hz to {rate:,} Hz": own_rate != rate,
            "converted to 16 bits": not is_16_bits,
        }
        return as_pcm(samples).astype(np.int16), [change for change, is_made in changes.items() if is_made]


@dataclass(frozen=True)
class Found:
    sounds: list[Sound]
    labels: Array | None = None
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def find_sounds(sources: Sequence[str | os.PathLike[str] | Array | Mapping[str, Array]]) -> Found:
    parts = list(map(_found, sources))
    if len(parts) == 1:
        return parts[0]
    if not parts:
        raise UsageError(FORMS)
    labels = [part.labels for part in parts if part.labels is not None]
    return Found(
        [sound for part in parts for sound in part.sounds],
        np.concatenate([each.ravel() for each in labels]) if len(labels) == len(parts) else None,
        tuple(sorted({name for part in parts for name in part.classes})),
        tuple(note for part in parts for note in part.notes),
    )


def _found(source: str | os.PathLike[str] | Array | Mapping[str, Array]) -> Found:
    if isinstance(source, Mapping):
        return _in_archive({key: in_memory(key, np.asarray(array)) for key, array in source.items()}, "The data")
    if not isinstance(source, str | os.PathLike):
        return Found(list(_sounds_in(in_memory("The array", np.asarray(source)))))
    if (path := Path(source)).is_dir():
        folder = list_folder(path, dict.fromkeys(SUFFIXES, "sound"), ".txt", "sounds")
        names = [file.relative_to(path) for file in folder.files]
        labels = np.array([name.parts[0] for name in names]) if folder.classes else None
        return Found(list(map(Sound, map(Path.as_posix, names), folder.files)), labels, folder.classes, folder.notes)
    if (suffix := path.suffix.lower()) in SUFFIXES:
        return Found([Sound(path.name, path)])
    if suffix == ".npy":
        return Found(list(_sounds_in(open_npy(path))))
    if suffix == ".npz":
        return _in_archive({key: read() for key, read in open_npz(path).items()}, str(path))
    raise UsageError(f"Cannot use {path}. {FORMS}" if path.exists() else f"--data: {path} does not exist.")


def _in_archive(arrays: Mapping[str, Values], name: str) -> Found:
    label_key = archive_keys.find(list(arrays), archive_keys.LABELS)
    others = [key for key in arrays if key != label_key]
    keys = others if len(others) == 1 else archive_keys.tensor_keys(others, "in", [set()], name)
    if not keys:
        raise UsageError(f"{name} has the arrays {', '.join(arrays) or 'none'}. Call the clips in0.")
    notes = [f"Of {name}, this is ignored: {key}." for key in others if key not in keys]
    return Found(list(_sounds_in(arrays[keys[0]])), arrays[label_key].whole() if label_key else None, (), tuple(notes))


def _sounds_in(values: Values) -> Iterator[Sound]:
    """An array is one clip, or a row for each."""
    array = values.whole()
    is_sound = array.dtype == np.int16 or array.dtype.kind == "f" and np.abs(array).max(initial=0) <= 2
    if not (is_sound and array.size) or array.squeeze().ndim not in (1, 2):
        raise UsageError(
            f"{values.name} is {array.dtype}{list(array.shape)}. With --audio it must be a clip or a row for each, as "
            "int16 or as floats from -1 to 1. If it holds features, leave out --audio."
        )
    return (Sound(f"clip {index}", row) for index, row in enumerate(np.atleast_2d(array.squeeze())))
