"""Sound files as frames of a tensor that takes the waveform itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from mcucc.formats.data.array_files import opened
from mcucc.formats.data.feed import Feed
from mcucc.formats.data.scaling import is_quantised
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, DType, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import ToolError, UsageError

SUFFIXES = (".wav", ".flac")


def read_sound(path: Path) -> tuple[Array, int, bool]:
    """Samples from -1 to 1 with a column for each channel, their rate in Hz, and whether they have 16 bits."""
    try:
        import soundfile
    except OSError:
        raise ToolError("Reading sound needs the library libsndfile. Install it with your package manager.") from None
    try:
        with opened(path) as file, soundfile.SoundFile(file) as sound:
            return sound.read(dtype="float32", always_2d=True), sound.samplerate, sound.subtype == "PCM_16"
    except soundfile.LibsndfileError as error:
        raise UsageError(f"Cannot read the sound {path}: {error.error_string}") from None


def resampled(samples: Array, own_rate: int, rate: int) -> Array:
    try:
        import soxr
    except ImportError:  # It has no wheel for Windows on Arm.
        raise ToolError(f"Resampling needs the package soxr. Install it, or save the sounds at {rate:,} Hz.") from None
    return np.asarray(soxr.resample(samples, own_rate, rate))


def read_waveforms(paths: Iterable[Path], tensor: Tensor, frame_counts: list[int]) -> Feed:
    """Appends to `frame_counts` how many frames each file gives."""
    is_pcm = tensor.dtype is DType.INT16 and not is_quantised(tensor)
    if len(without_ones(tensor.shape)) != 1 or not (is_pcm or is_quantised(tensor) or tensor.dtype.numpy.kind == "f"):
        cure = "Give its features, or --audio to make them."
        raise UsageError(f"--data has sound files, and the model's input {tensor!r} is no waveform. {cure}")
    changes: Counter[str] = Counter()
    rates: dict[int, Path] = {}

    def frames() -> Iterator[Array]:
        for path in paths:
            samples, rate, _ = read_sound(path)
            rates.setdefault(rate, path)
            if len(rates) > 1:
                raise UsageError(
                    " and ".join(f"{file} has {each:,} Hz" for each, file in rates.items()) + ". Make them alike."
                )
            count = max(len(samples) // tensor.size, 1)
            extra = len(samples) - count * tensor.size
            if not len(samples) or count > 1 and extra:
                raise UsageError(f"{path} has {len(samples):,} samples, and the model takes {tensor.size:,} at a time.")
            changes["mixed down to one channel"] += samples.shape[1] > 1
            changes["padded with silence"] += extra < 0
            changes["cut short"] += extra > 0
            frame_counts.append(count)
            yield np.pad(samples.mean(axis=1), (0, max(-extra, 0)))[: count * tensor.size].reshape(count, -1)

    values = spooled("the sounds", frames())
    changed = "".join(f" {count:,} file(s) were {change}." for change, count in changes.items() if count)
    note = f"Sounds are given as {'16-bit PCM' if is_pcm else 'samples from -1 to 1'}, at {min(rates):,} Hz.{changed}"
    return Feed(values, tensor, False, (note,), as_pcm if is_pcm else np.asarray)


def as_pcm(samples: Array) -> Array:
    return np.asarray(np.clip(np.rint(samples * 32768), *DType.INT16.limits))
