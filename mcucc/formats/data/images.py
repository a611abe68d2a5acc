"""Image files as frames of one tensor."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mcucc.formats.data.feed import Feed
from mcucc.formats.data.options import DataOptions
from mcucc.formats.data.scaling import is_quantised, real_range
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MODES = {1: "L", 3: "RGB", 4: "RGBA"}
"""Pillow's, by the number of channels."""
RESIZED = {"stretch": "stretched", "crop": "scaled and cropped", "pad": "scaled and padded with black"}
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
USUAL_PIXELS = ("0..1", "-1..1", "0..255", "-128..127", "imagenet")
NEAR = 0.15
"""Calibration gives an input the range of its samples, which may fall short of black or white by this share."""


def read_images(paths: Iterable[Path], tensor: Tensor, options: DataOptions, calibrated: Tensor) -> Feed:
    """`calibrated` is the tensor whose quantisation tells what the model expects, if any does."""
    size, channels, is_channels_first = _layout(tensor)
    pixels = options.pixels or _likely_pixels(calibrated)
    black, white = _black_and_white(pixels)
    if black.size > 1 and (channels != black.size or not size):
        raise UsageError(f"--pixels {pixels} is for colour images, and the model takes {tensor!r}.")

    def arranged(image: Array) -> Array:
        return np.moveaxis(image, -1, 0) if is_channels_first else image

    offset, gain = (arranged(each.reshape(1, 1, -1)) if each.size > 1 else each for each in (black, white - black))
    frames = (arranged(_pixels(path, tensor, size, channels, options.resize)).reshape(1, -1) for path in paths)
    how = (
        f"{RESIZED[options.resize]} to {size[0]}x{size[1]}, bilinearly (--resize {options.resize})"
        if size
        else "taken whole"
    )
    why = (
        "" if options.pixels else ", as the input's quantisation suggests" if calibrated.scale else ", which is assumed"
    )
    note = f"Images are {how}, and scaled by --pixels {pixels}{why}."
    return Feed(
        spooled("the images", frames),
        tensor,
        False,
        (note,),
        lambda frame: np.asarray(frame / 255 * gain + offset, np.float32),
    )


def _layout(tensor: Tensor) -> tuple[tuple[int, int] | None, int, bool]:
    """Width and height, the channels, and whether they come first. A flat tensor has no width and height."""
    match without_ones(tensor.shape):
        case (height, width):
            return (width, height), 1, False
        case (height, width, channels) if channels in MODES:
            return (width, height), channels, False
        case (channels, height, width) if channels in MODES:
            return (width, height), channels, True
        case (_,):
            return None, 0, False
    raise UsageError(f"--data has images, and the model's input {tensor!r} is no image of 1, 3 or 4 channels.")


def _pixels(path: Path, tensor: Tensor, size: tuple[int, int] | None, channels: int, resize: str) -> Array:
    """Bytes, as height x width x channels."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if not size:
            channels, remainder = divmod(tensor.size, image.width * image.height)
            if remainder or channels not in MODES:
                found = f"{path} has {image.width}x{image.height} pixels"
                raise UsageError(f"{found}, and the model's flat input takes {tensor.size:,} values.")
        image = image.convert(MODES[channels])
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"Cannot read the image {path}: {getattr(error, 'strerror', None) or error}.") from None
    if size and resize == "stretch":
        image = image.resize(size, Image.Resampling.BILINEAR)
    elif size:
        image = (ImageOps.fit if resize == "crop" else ImageOps.pad)(image, size, Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(image))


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
