"""What `--decode` finds, as Python values and drawn on a photograph."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

from mcucc.formats.data.images import Photo, open_image
from mcucc.ir import Array

COLOURS = ("#ff3b30", "#00c853", "#2979ff", "#ffd600", "#d500f9", "#00e5ff")


@dataclass(frozen=True)
class Detection:
    class_index: int
    label: str
    score: float
    x: float
    """The left edge, in pixels."""
    y: float
    """The top edge."""
    width: float
    height: float

    def __str__(self) -> str:
        return f"{self.label} ({self.score:.3g}) at {self.x:.0f},{self.y:.0f} size {self.width:.0f}x{self.height:.0f}"

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.width, self.height


def detections_in(outputs: Sequence[Array], labels: Sequence[str], photo: Photo | None = None) -> list[Detection]:
    """`outputs` are the head's. The boxes are in the pixels of `photo` if there is one, and else in the frame's."""
    rows = outputs[0][: outputs[1].item()]
    boxes = photo.placement.in_image(rows[:, 2:]) if photo else rows[:, 2:]
    return [
        Detection(int(at), labels[int(at)] if int(at) < len(labels) else f"class {at:.0f}", score, *box)
        for (at, score), box in zip(rows[:, :2].tolist(), boxes.tolist(), strict=True)
    ]


def drawn(photo: Photo, detections: Sequence[Detection]) -> bytes:
    """A PNG file. The boxes are in the photograph's pixels."""
    from PIL import ImageDraw

    image = open_image(photo.path).convert("RGB")
    pen, stroke = ImageDraw.Draw(image), max(max(image.size) // 320, 1)
    for each in reversed(detections):
        colour = COLOURS[each.class_index % len(COLOURS)]
        if each.width >= 0 and each.height >= 0:
            pen.rectangle((each.x, each.y, each.x + each.width, each.y + each.height), outline=colour, width=stroke)
            corner, caption = (each.x, max(each.y - 13 * stroke, 0)), f"{each.label} {each.score:.2f}"
            pen.text(corner, caption, colour, font_size=11 * stroke, stroke_width=1, stroke_fill="black")
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
