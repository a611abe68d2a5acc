"""What a build joins to a model: a front end that makes its input from a sensor's data, and a head for its outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from mcucc.ir.graph import Graph
from mcucc.util.integers import ceil_div


@dataclass(frozen=True, kw_only=True)
class Attachment:
    graph: Graph
    """It can run alone. A front end's one output is the model's first input, and a head's inputs are its outputs.
    Where the model only converts to or from float there, the graph has the quantised tensor instead."""
    macros: Mapping[str, int] = field(default_factory=dict)
    """For the generated header, which puts the model's name before each."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CameraFrontEnd(Attachment):
    pixel_format: str


@dataclass(frozen=True)
class Framing:
    """How a stream of sound is cut up. Each call of the generated code takes one hop, and some calls run the model."""

    sample_rate: int
    span: int
    """The samples of a frame."""
    hop: int
    frames: int
    """Those that the model takes at once."""
    hops_per_run: int
    padding: str

    @property
    def frame_hops(self) -> int:
        return ceil_div(self.span, self.hop)

    @property
    def first_run_hops(self) -> int:
        return self.frame_hops + self.frames - 1

    @property
    def run_seconds(self) -> float:
        return self.hops_per_run * self.hop / self.sample_rate

    def hops_until(self, run: int) -> int:
        """Runs count from 0."""
        return self.first_run_hops + run * self.hops_per_run

    def runs_in(self, hops: int) -> int:
        return max(1 + (hops - self.first_run_hops) // self.hops_per_run, 0)

    def seconds_at(self, run: int) -> float:
        """How far into a clip the run's last sample lies."""
        before = self.span // 2 if self.padding in ("zeros", "reflect") else 0
        return (self.hops_until(run) * self.hop - before) / self.sample_rate


@dataclass(frozen=True, kw_only=True)
class AudioFrontEnd(Attachment):
    framing: Framing


@dataclass(frozen=True, kw_only=True)
class WordDetector(Attachment):
    """It reads the model's first output, and its own follows the model's."""

    classes: int
    background: tuple[int, ...]
    """The classes that are no words."""
    delay: float
    """A word may be reported up to this many seconds after its end."""


@dataclass(frozen=True, kw_only=True)
class DetectionHead(Attachment):
    classes: int
    frame_size: tuple[int, int]
    """The width and height of the image in whose pixels the boxes are."""
    finds_centres: bool
    """The boxes mark where objects are, and say nothing of their size. The model's class 0 is the background."""


@dataclass(frozen=True)
class Attachments:
    front_end: Attachment | None = None
    head: Attachment | None = None
    words: WordDetector | None = None

    @property
    def all(self) -> list[Attachment]:
        return [each for each in (self.front_end, self.head, self.words) if each]

    @property
    def framing(self) -> Framing | None:
        """Only with an audio front end."""
        return self.front_end.framing if isinstance(self.front_end, AudioFrontEnd) else None

    @property
    def detector(self) -> DetectionHead | None:
        return self.head if isinstance(self.head, DetectionHead) else None
