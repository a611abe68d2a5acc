"""`--pixels`: the real values that a model expects for an image's levels from 0 to 255."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from mcucc.formats.data.scaling import is_quantised, real_range
from mcucc.ir import Array, Tensor
from mcucc.util.errors import UsageError

IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
USUAL_PIXELS = ("0..1", "-1..1", "0..255", "-128..127", "imagenet")
NEAR = 0.15
"""Calibration gives an input the range of its samples, which may fall short of black or white by this share."""


@dataclass(frozen=True)
class PixelRange:
    black: Array
    """One value, or one for each channel."""
    white: Array
    title: str

    def __str__(self) -> str:
        return self.title

    @staticmethod
    def of(given: str | None, tensor: Tensor, *, is_coloured: bool) -> PixelRange:
        """If none is given, the quantisation of the model's input tells what is likely."""
        pixels = given or _likely_pixels(tensor)
        black, white = _black_and_white(pixels)
        if black.size > 1 and not is_coloured:
            raise UsageError(f"--pixels {pixels} is for colour images, and the model takes {tensor!r}.")
        why = "" if given else ", as the input's quantisation suggests" if tensor.scale else ", which is assumed"
        return PixelRange(black, white, f"--pixels {pixels}{why}")

    def real(self, levels: Array) -> Array:
        """The channels are the last axis."""
        return np.asarray(levels / 255 * (self.white - self.black) + self.black, np.float32)


def _black_and_white(pixels: str) -> tuple[Array, Array]:
    """The real values of the pixels 0 and 255: one of each, or one for each channel."""
    if pixels.lower() == "imagenet":
        return -IMAGENET_MEAN / IMAGENET_DEVIATION, (1 - IMAGENET_MEAN) / IMAGENET_DEVIATION
    try:
        ends = np.array([re.split(r"\.\.|:", each) for each in pixels.split(",")], float)
    except ValueError:
        ends = np.empty(0)
    if ends.shape not in ((1, 2), (3, 2)) or not np.isfinite(ends).all():
        raise UsageError(f"--pixels {pixels!r} must be a range like 0..1 or -1..1, three of those, or imagenet.")
    return ends[:, 0].squeeze(), ends[:, 1].squeeze()


def _likely_pixels(tensor: Tensor) -> str:
    if not is_quantised(tensor):
        return "0..1" if tensor.dtype.numpy.kind == "f" else "-128..127" if tensor.dtype.limits[1] < 255 else "0..255"
    low, high = real_range(tensor)
    own = f"{low:.6g}..{high:.6g}"
    for pixels in USUAL_PIXELS:
        black, white = _black_and_white(pixels)
        distance = max(abs(black.min() - low), abs(white.max() - high))
        if distance <= NEAR * (high - low):
            # A range that is off by a fraction of a step would round neighbouring pixels to the same step.
            return own if 0.1 < distance / tensor.scale <= 1 and black.size == 1 else pixels
    return own
