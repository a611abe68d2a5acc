"""What a user can say about how data is to be read."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal, TypedDict

from mcucc.ir import Array
from mcucc.util.choices import choose
from mcucc.util.errors import UsageError

CHOICES = {"values": ("real", "stored"), "resize": ("stretch", "crop", "pad")}


class DataKeywords(TypedDict, total=False):
    """For the functions that read data, named as on the command line."""

    frames: int | None
    values: Literal["real", "stored"] | None
    label_column: str | int | None
    resize: Literal["stretch", "crop", "pad"] | None
    pixels: str | None


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    frames: int | None = None
    """The most to take."""
    values: str | None = None
    """Whether a quantised input's numbers are `real`, or `stored` as it holds them. By default their type tells."""
    label_column: str | int | None = None
    """A table's column of labels: its heading, its number from 1, `first` or `last`."""
    targets: str | os.PathLike[str] | Array | None = None
    """The labels, if they are not with the inputs."""
    resize: str = "stretch"
    pixels: str | None = None
    """The real values of an image's darkest and brightest pixels, like `-1..1`, or `imagenet`."""

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (word := getattr(self, key)) is not None:
                object.__setattr__(self, key, choose(f"--{key}", word, choices))
        if self.frames is not None and self.frames < 1:
            raise UsageError(f"--frames is {self.frames}, and must be at least 1.")
