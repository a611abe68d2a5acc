"""`--camera`: the front end that makes a model's input image from a camera's frame."""

from __future__ import annotations

import re

import numpy as np

from mcucc.formats.data.images import RESIZED, image_layout
from mcucc.formats.data.pixel_formats import IN_PAIRS, OTHER_NAMES, PIXEL_BYTES
from mcucc.formats.data.pixel_range import PixelRange
from mcucc.formats.data.placement import Placement, Size, Span
from mcucc.formats.data.scaling import to_stored
from mcucc.ir import DType, Graph, Node, Origin, Tensor, like
from mcucc.ir.attachments import CameraFrontEnd
from mcucc.ops.core.operator import QUANTIZED
from mcucc.ops.vision.camera import CameraOptions, Taps
from mcucc.passes.editing import reshape, transpose
from mcucc.sensors.options import SensorOptions
from mcucc.util.choices import choose
from mcucc.util.errors import UsageError

LONGEST_SIDE = 4096
DEFAULT_RESIZE, DEFAULT_SCALING = "crop", "area"
ORIGINS = (Origin("CAMERA", 0),)


def camera_front_end(fed: Tensor, options: SensorOptions) -> CameraFrontEnd:
    """`fed` is the model's input."""
    pixel_format, (width, height) = _parsed(options.camera or "")
    size, channels, is_channels_first = _image(fed, "--camera")
    if channels == 4 or fed.dtype not in (*QUANTIZED, DType.FLOAT32):
        raise UsageError(
            f"--camera makes a grey or RGB image of 8 or 16 bits or of floats, and the model takes {fed!r}."
        )
    _, placement = camera_placement(fed, options)
    resize, scaling = options.resize or DEFAULT_RESIZE, options.scaling or DEFAULT_SCALING
    pixels = PixelRange.of(options.pixels, fed, is_coloured=channels == 3)
    real = pixels.real(np.arange(256).reshape(256, 1)).T
    levels = to_stored(
        real if fed.scale or fed.dtype is DType.FLOAT32 else np.clip(np.rint(real), *fed.dtype.limits), fed
    )

    frame = Tensor(f"{pixel_format} frame", DType.UINT8, (1, height, width, PIXEL_BYTES[pixel_format]))
    image = like(fed, (1, size[1], size[0], channels))
    across, down = _taps(width, placement.across, scaling), _taps(height, placement.down, scaling)
    scaled = CameraOptions(pixel_format=pixel_format, across=across, down=down)
    nodes = [Node("CAMERA", [frame, Tensor.constant("levels", np.ascontiguousarray(levels))], [image], scaled, ORIGINS)]
    if is_channels_first:
        nodes.append(transpose(image, (0, 3, 1, 2), like(fed, (1, channels, size[1], size[0])), ORIGINS))
    if nodes[-1].output.shape != fed.shape:
        nodes.append(reshape(nodes[-1].output, fed, ORIGINS))
    how = f"{RESIZED[resize]} to {size[0]}x{size[1]} (--resize {resize}, --scaling {scaling})"
    return CameraFrontEnd(
        graph=Graph([frame], [nodes[-1].output], nodes),
        macros={"CAMERA_WIDTH": width, "CAMERA_HEIGHT": height},
        notes=(f"The camera's frames are {how}, and scaled by {pixels}.",),
        pixel_format=pixel_format,
    )


def camera_placement(fed: Tensor, options: SensorOptions) -> tuple[Size, Placement]:
    """The frame's size, and where it lands in the model's input. Without a camera, the frame is that input."""
    size, *_ = _image(fed, "--camera" if options.camera else "--decode")
    frame = _parsed(options.camera)[1] if options.camera else size
    return frame, Placement.of(frame, size, options.resize or DEFAULT_RESIZE)


def _image(fed: Tensor, option: str) -> tuple[Size, int, bool]:
    layout = image_layout(fed)
    if not layout or not layout[0]:
        raise UsageError(f"{option} needs a model whose first input is an image, and this one takes {fed!r}.")
    return layout[0], layout[1], layout[2]


def _parsed(text: str) -> tuple[str, Size]:
    if not (found := re.fullmatch(r"\s*(\w+)\s*:\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)):
        raise UsageError(f"--camera {text!r} must be a format and a size, like rgb565:320x240.")
    name = choose("--camera", found[1], [*PIXEL_BYTES, *OTHER_NAMES])
    name, width, height = OTHER_NAMES.get(name, name), int(found[2]), int(found[3])
    if not (0 < width <= LONGEST_SIDE and 0 < height <= LONGEST_SIDE):
        raise UsageError(f"--camera: the width and the height must be from 1 to {LONGEST_SIDE:,}.")
    if name in IN_PAIRS and width % 2:
        raise UsageError(f"--camera: {name} stores pixels in pairs, so its width must be even.")
    return name, (width, height)


def _taps(size: int, span: Span, scaling: str) -> Taps:
    """Pillow's own weights, which it gives when it scales an identity matrix."""
    from PIL import Image

    method = Image.Resampling.BOX if scaling == "area" else Image.Resampling.BILINEAR
    identity = Image.fromarray(np.eye(size, dtype=np.float32))
    weights = np.asarray(identity.resize((span.length, size), method, (span.start, 0, span.stop, size))).T
    first, counts = (weights > 0).argmax(axis=1), np.maximum((weights > 0).sum(axis=1), 1)
    places = first[:, None] + np.arange(counts.max())
    return Taps(span.offset, first, counts, np.take_along_axis(weights, places % size, axis=1) * (places < size))
