"""Where an image lands in a frame of another size, when it is stretched, cropped or padded as Pillow does it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array

Size: TypeAlias = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True)
class Span:
    """Along one axis, the image from `start` to `stop` becomes `length` pixels of the frame, from `offset` on."""

    start: float
    stop: float
    offset: int
    length: int

    @property
    def ratio(self) -> float:
        """The image's pixels for each of the frame's."""
        return (self.stop - self.start) / self.length

    @property
    def origin(self) -> float:
        """Where the frame begins, in the image's pixels."""
        return self.start - self.offset * self.ratio


@dataclass(frozen=True)
class Placement:
    across: Span
    down: Span

    @staticmethod
    def of(image: Size, frame: Size, resize: str) -> Placement:
        ratios = [size / wanted for size, wanted in zip(image, frame, strict=True)]

        def span(size: int, wanted: int) -> Span:
            if resize == "crop":
                margin = max(size - wanted * min(ratios), 0) / 2
                return Span(margin, size - margin, 0, wanted)
            length = max(round(size / max(ratios)), 1) if resize == "pad" else wanted
            return Span(0, size, round((wanted - length) / 2), length)

        return Placement(*map(span, image, frame))

    def in_image(self, boxes: Array) -> Array:
        """Takes and gives rows of left, top, width and height."""
        across, down = self.across, self.down
        return np.asarray(boxes * ([across.ratio, down.ratio] * 2) + [across.origin, down.origin, 0, 0])
