"""A camera's front end with no model behind it, for training one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mcucc.driver.runner import run
from mcucc.formats.data.data_file import DataSource
from mcucc.ir import Array, DType, Graph, Model, Tensor


def camera_features(
    camera: str,
    data: DataSource,
    shape: Sequence[int],
    *,
    resize: Literal["stretch", "crop", "pad"] | None = None,
    scaling: Literal["area", "bilinear"] | None = None,
    pixels: str = "0..1",
) -> Array:
    """The real image that a model would get of each photograph, from the same C that `camera` puts in front of it.

    `shape` is that of one image, with its channels first or last.
    """
    image = Tensor("image", DType.FLOAT32, tuple(shape))
    model = Model([Graph([image], [image], [])])
    return run(model, data, camera=camera, resize=resize, scaling=scaling, pixels=pixels).outputs[0]
