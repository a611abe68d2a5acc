"""Image files as frames of one tensor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcucc.formats.data.feed import Feed
from mcucc.formats.data.options import DataOptions
from mcucc.formats.data.pixel_formats import encoded
from mcucc.formats.data.pixel_range import PixelRange
from mcucc.formats.data.placement import Placement, Size
from mcucc.formats.data.values import spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MODES = {1: "L", 3: "RGB", 4: "RGBA"}
"""Pillow's, by the number of channels."""
RESIZED = {"stretch": "stretched", "crop": "scaled and cropped", "pad": "scaled and padded with black"}


@dataclass(frozen=True)
class Photo:
    """The file that a frame was made from."""

    path: Path
    size: Size
    placement: Placement
    """Of the photograph in the frame."""


def read_images(
    paths: Iterable[Path], tensor: Tensor, options: DataOptions, calibrated: Tensor, photos: list[Photo]
) -> Feed:
    """`calibrated` is the tensor whose quantisation tells what the model expects. `photos` is filled in."""
    if not (layout := image_layout(tensor)):
        raise UsageError(f"--data has images, and the model's input {tensor!r} is no image of 1, 3 or 4 channels.")
    size, channels, is_channels_first = layout
    pixels = PixelRange.of(options.pixels, calibrated, is_coloured=channels == 3)

    def frames() -> Iterator[Array]:
        for path in paths:
            image = open_image(path)
            image = image.convert(MODES[channels or _flat_channels(image, path, tensor)])
            yield _resized(image, path, size or image.size, options.resize, photos).reshape(1, -1)

    def decode(frame: Array) -> Array:
        real = pixels.real(frame.reshape(-1, channels or 1))
        return (real.T if is_channels_first else real).reshape(frame.shape)

    resize = options.resize
    how = f"{RESIZED[resize]} to {size[0]}x{size[1]}, bilinearly (--resize {resize})" if size else "taken whole"
    return Feed(spooled("the images", frames()), tensor, False, (f"Images are {how}, and scaled by {pixels}.",), decode)


def read_as_camera(paths: Iterable[Path], tensor: Tensor, pixel_format: str, photos: list[Photo]) -> Feed:
    """Each image becomes the frame that the camera would give of the same scene. `photos` is filled in."""
    size = tensor.shape[2], tensor.shape[1]
    images = (_resized(open_image(path).convert("RGB"), path, size, "crop", photos) for path in paths)
    values = spooled("the images", (encoded(image, pixel_format).reshape(1, -1) for image in images))
    note = f"Images are {RESIZED['crop']} to the camera's {size[0]}x{size[1]}, bilinearly."
    return Feed(values, tensor, True, (note,) * any(photo.size != size for photo in photos))


def image_layout(tensor: Tensor) -> tuple[Size | None, int, bool] | None:
    """Width and height, the channels, and whether they come first. A flat tensor has no size and 0 channels."""
    match without_ones(tensor.shape):
        case (height, width):
            return (width, height), 1, False
        case (height, width, channels) if channels in MODES:
            return (width, height), channels, False
        case (channels, height, width) if channels in MODES:
            return (width, height), channels, True
        case (_,):
            return None, 0, False
    return None


def open_image(path: Path) -> Picture:
    """Upright, with 8 bits to a channel."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them
            return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return image if image.mode in MODES.values() else image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"Cannot read the image {path}: {getattr(error, 'strerror', None) or error}.") from None


def _flat_channels(image: Picture, path: Path, tensor: Tensor) -> int:
    channels, remainder = divmod(tensor.size, image.width * image.height)
    if remainder or channels not in MODES:
        found = f"{path} has {image.width}x{image.height} pixels"
        raise UsageError(f"{found}, and the model's flat input takes {tensor.size:,} values.")
    return channels


def _resized(image: Picture, path: Path, size: Size, resize: str, photos: list[Photo]) -> Array:
    """Bytes, as height x width x channels."""
    from PIL import Image

    placement = Placement.of(image.size, size, resize)
    photos.append(Photo(path, image.size, placement))
    across, down = placement.across, placement.down
    source = across.start, down.start, across.stop, down.stop
    frame = Image.new(image.mode, size)
    frame.paste(
        image.resize((across.length, down.length), Image.Resampling.BILINEAR, source), (across.offset, down.offset)
    )
    return np.atleast_3d(np.asarray(frame))
