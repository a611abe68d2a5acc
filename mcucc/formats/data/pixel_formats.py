"""The ways in which cameras store pixels."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array

PIXEL_BYTES = {"rgb565": 2, "rgb565be": 2, "rgb888": 3, "yuv422": 2, "uyvy": 2, "gray": 1}
OTHER_NAMES = {"rgb565le": "rgb565", "yuyv": "yuv422", "grey": "gray"}
IN_PAIRS = ("yuv422", "uyvy")
"""Two neighbours share their colour."""


def encoded(rgb: Array, pixel_format: str) -> Array:
    """Takes bytes as height x width x 3, and gives what a camera would, as height x width x the format's bytes."""
    from PIL import Image

    if pixel_format == "rgb888":
        return rgb
    if pixel_format == "gray":
        return np.asarray(Image.fromarray(rgb).convert("L"))[..., None]
    if pixel_format in IN_PAIRS:
        yuv = np.asarray(Image.fromarray(rgb).convert("YCbCr"))
        colours = np.rint(yuv[..., 1:].reshape(-1, 2, 2).mean(axis=1)).astype(np.uint8).reshape(yuv.shape[:2])
        return np.stack([yuv[..., 0], colours] if pixel_format == "yuv422" else [colours, yuv[..., 0]], axis=-1)
    words = np.rint(rgb / 255 * (31, 63, 31)) @ (1 << 11, 1 << 5, 1)
    return np.asarray(words.astype(">u2" if pixel_format == "rgb565be" else "<u2")[..., None].view(np.uint8))
