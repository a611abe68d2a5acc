"""Sounds for a model with an audio front end. Each is a stream of hops, and a sample is the hops of one run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcucc.formats.data.data import Clip, Data, Sample
from mcucc.formats.data.feed import Feed
from mcucc.formats.data.frames import Frames
from mcucc.formats.data.sound_sources import Sound
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.attachments import Framing
from mcucc.util.integers import ceil_div


@dataclass(frozen=True, kw_only=True)
class Recordings(Data):
    """Its one feed holds hops, of which each sample has several."""

    framing: Framing

    def __iter__(self) -> Iterator[Sample]:
        hops, starts = iter(self.inputs[0]), {clip.runs.start for clip in self.clips}
        for index in range(self.count):
            count = self.framing.first_run_hops if index in starts else self.framing.hops_per_run
            pcm = np.stack([next(hops)[0] for _ in range(count)])
            yield Sample(self.name_of(index), [pcm], [pcm], is_first=index in starts)

    def in_memory(self, feeds: Sequence[Feed]) -> Frames:
        """The hops of all clips, as one stream."""
        clips = sum(clip.runs.start < self.count for clip in self.clips)
        hops = clips * self.framing.first_run_hops + (self.count - clips) * self.framing.hops_per_run
        return Data(inputs=self.inputs, count=hops).in_memory(feeds)


def read_recordings(sounds: Iterable[Sound], framing: Framing, tensor: Tensor) -> Recordings:
    """`tensor` is one hop."""
    changes: Counter[str] = Counter()
    clips: list[Clip] = []
    names: list[str] = []

    def streams() -> Iterator[Array]:
        for sound in sounds:
            pcm, made = sound.pcm(framing.sample_rate)
            changes.update(made)
            changes["padded with silence, to fill the model's input"] += frames_in(len(pcm), framing) < framing.frames
            hops = _hops(pcm, framing)
            runs = framing.runs_in(len(hops))
            path = sound.source if isinstance(sound.source, Path) else None
            clips.append(Clip(sound.name, path, len(pcm) / framing.sample_rate, range(len(names), len(names) + runs)))
            names.extend(sound.name + f" at {framing.seconds_at(run):.2f} s" * (runs > 1) for run in range(runs))
            yield hops[: framing.hops_until(runs - 1)]

    feed = Feed(spooled("the sounds", streams()), tensor, True)
    notes = tuple(f"{count:,} sound(s) were {change}." for change, count in changes.items() if count)
    return Recordings(inputs=[feed], count=len(names), files=names, clips=clips, notes=notes, framing=framing)


def frames_in(samples: int, framing: Framing) -> int:
    """As many as the library makes of a clip."""
    if framing.padding == "end":
        return ceil_div(samples, framing.hop)
    return 1 + (samples - framing.span * (framing.padding == "none")) // framing.hop


def _hops(pcm: Array, framing: Framing) -> Array:
    """Padding belongs to a clip, so it is added here. The front end sees only a stream."""
    own_frames = frames_in(len(pcm), framing)
    pcm = np.pad(pcm, (0, max(framing.frames - own_frames, 0) * framing.hop))
    if framing.padding in ("zeros", "reflect"):
        pcm = np.pad(pcm, framing.span // 2, "reflect" if framing.padding == "reflect" else "constant")
    size = (max(own_frames, framing.frames) + framing.frame_hops - 1) * framing.hop
    return np.pad(pcm[:size], (0, max(size - len(pcm), 0))).reshape(-1, framing.hop)
