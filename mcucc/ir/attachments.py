"""What a build joins to a model: a front end that makes its input from a sensor's data, and a head for its outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from mcucc.ir.graph import Graph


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

    @property
    def all(self) -> list[Attachment]:
        return [each for each in (self.front_end, self.head) if each]

    @property
    def detector(self) -> DetectionHead | None:
        return self.head if isinstance(self.head, DetectionHead) else None
