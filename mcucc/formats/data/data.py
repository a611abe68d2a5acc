"""A user's data, ready to be fed to a model."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.formats.data.feed import Feed
from mcucc.formats.data.frames import MAX_BYTES, Frames
from mcucc.formats.data.images import Photo
from mcucc.ir import Array
from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Sample:
    """One frame, with an array for each of the model's inputs."""

    name: str
    """Its file, or its number."""
    inputs: list[Array]
    """In the inputs' own types."""
    real: list[Array]
    """As real values. Unless the data was quantised already, these are neither rounded nor clipped."""
    photo: Photo | None = None
    is_first: bool = False
    """It starts a clip of sound, so the model's state is reset before it."""


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path | None
    seconds: float
    runs: range
    """The samples that it gives."""


@dataclass(frozen=True, kw_only=True)
class Data:
    """Each pass over it reads the samples again, in order, and holds one at a time."""

    inputs: Sequence[Feed]
    count: int
    files: Sequence[str] = ()
    """The file of each sample, if they come from several."""
    photos: Sequence[Photo] = ()
    """One for each sample, if they are images."""
    clips: Sequence[Clip] = ()
    """With an audio front end, the sounds. `labels` then has a row for each of these."""
    outputs: Sequence[Feed] = ()
    """What the model should give."""
    tolerances: tuple[float, ...] | None = None
    labels: Array | None = None
    """Numbers or text, with the samples along the first axis."""
    classes: tuple[str, ...] = ()
    """The names of a folder's classes, even of those that have no samples."""
    notes: tuple[str, ...] = ()
    """How it was read, and what was ignored."""

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Sample]:
        starts = {clip.runs.start for clip in self.clips}
        for index, *frames in zip(range(self.count), *self.inputs, strict=False):
            photo = self.photos[index] if self.photos else None
            stored, real = [each for each, _ in frames], [each for _, each in frames]
            yield Sample(self.name_of(index), stored, real, photo, index in starts)

    def name_of(self, index: int) -> str:
        return self.files[index] if self.files else f"frame {index}"

    def in_memory(self, feeds: Sequence[Feed]) -> Frames:
        """All frames of `inputs` or of `outputs` at once, in the tensors' own types."""
        if self.count * sum(feed.tensor.nbytes for feed in feeds) > MAX_BYTES:
            raise UsageError(f"--data holds more than {MAX_BYTES >> 20} MiB, which is the limit here. Give --frames N.")
        return [np.stack([stored for stored, _ in itertools.islice(feed, self.count)]) for feed in feeds]
