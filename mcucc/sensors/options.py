"""What a user can ask of the front end and the head. The driver's `Options` includes these."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, TypedDict

from mcucc.formats.data.options import CHOICES as DATA_CHOICES
from mcucc.sensors.audio.recipe_file import preset_or_file
from mcucc.util.choices import choose
from mcucc.util.errors import UsageError

CHOICES = {"resize": DATA_CHOICES["resize"], "scaling": ("area", "bilinear"), "decode": ("fomo", "yolov5", "yolov8")}
NEEDS = {
    "resize": ("camera",),
    "pixels": ("camera",),
    "scaling": ("camera",),
    "threshold": ("decode", "audio"),
    "max_detections": ("decode",),
}
"""Each of these options means something only with one of those."""
MOST_DETECTIONS = 1000


class SensorKeywords(TypedDict, total=False):
    audio: str | os.PathLike[str] | None
    camera: str | None
    resize: Literal["stretch", "crop", "pad"] | None
    pixels: str | None
    scaling: Literal["area", "bilinear"] | None
    decode: str | os.PathLike[str] | None
    threshold: float | None
    max_detections: int | None


@dataclass(frozen=True, kw_only=True)
class SensorOptions:
    audio: str | os.PathLike[str] | None = None
    """A preset, or a TOML file."""
    camera: str | None = None
    """Like `rgb565:320x240`."""
    resize: str | None = None
    pixels: str | None = None
    scaling: str | None = None
    decode: str | os.PathLike[str] | None = None
    """A kind of detector, or a TOML file that describes one."""
    threshold: float | None = None
    max_detections: int | None = None

    def __post_init__(self) -> None:
        for key, others in NEEDS.items():
            if getattr(self, key) is not None and all(getattr(self, other) is None for other in others):
                raise UsageError(f"--{key.replace('_', '-')} needs {' or '.join(f'--{each}' for each in others)}.")
        if self.audio is not None:
            object.__setattr__(self, "audio", preset_or_file(self.audio))
            if self.camera is not None or self.decode is not None:
                raise UsageError("--audio is for a model of sound, and --camera and --decode for one of images.")
        if self.decode is not None and Path(self.decode).suffix.lower() == ".toml":
            object.__setattr__(self, "decode", Path(self.decode))
        for key, choices in CHOICES.items():
            if isinstance(word := getattr(self, key), str):
                object.__setattr__(self, key, choose(f"--{key}", word, choices))
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise UsageError(f"--threshold is {self.threshold:g}, and must be above 0 and at most 1.")
        if self.max_detections is not None and not 1 <= self.max_detections <= MOST_DETECTIONS:
            raise UsageError(f"--max-detections is {self.max_detections}, and must be from 1 to {MOST_DETECTIONS:,}.")


NO_SENSORS: dict[str, Any] = dict.fromkeys(each.name for each in fields(SensorOptions))
"""With `dataclasses.replace`, it gives the options for the model alone."""


def for_build(keywords: Mapping[str, Any]) -> Any:
    """Where data is read too, `resize` and `pixels` are about its images, unless there is a camera."""
    return {key: value for key, value in keywords.items() if keywords.get("camera") or key not in ("resize", "pixels")}
