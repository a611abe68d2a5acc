"""The options that give a model a front end or a head."""

from typing import Annotated, Any, TypeAlias

from typer import Option

from mcucc.formats.data.pixel_formats import PIXEL_BYTES
from mcucc.sensors.audio.recipe_file import PRESETS

Resize: TypeAlias = Annotated[
    str | None,
    Option(metavar="stretch|crop|pad", help="How an image gets the input's size: stretch, or with --camera crop."),
]
Pixels: TypeAlias = Annotated[
    str | None, Option(metavar="RANGE", help="The values of black and white, like 0..1 or -1..1, or imagenet.")
]
Audio: TypeAlias = Annotated[
    str | None, Option(metavar="PRESET|FILE", help=f"Take 16-bit PCM: {', '.join(PRESETS)} or a TOML file.")
]


def sensors_chosen(
    audio: Audio = None,
    camera: Annotated[
        str | None, Option(metavar="FORMAT:WxH", help=f"Take a camera's frames: {', '.join(PIXEL_BYTES)}.")
    ] = None,
    resize: Resize = None,
    pixels: Pixels = None,
    scaling: Annotated[
        str | None, Option(metavar="area|bilinear", help="How a camera's frames are scaled. By default by area.")
    ] = None,
    decode: Annotated[
        str | None, Option(metavar="KIND", help="Give a list of detections: fomo, yolov5, yolov8 or a TOML file.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="SCORE", help="The least score of a detection or a word.")
    ] = None,
    max_detections: Annotated[int | None, Option(metavar="N", help="The length of that list. By default 10.")] = None,
) -> dict[str, Any]:
    values = {
        "audio": audio,
        "camera": camera,
        "resize": resize,
        "pixels": pixels,
        "scaling": scaling,
        "decode": decode,
        "threshold": threshold,
        "max_detections": max_detections,
    }
    return {key: value for key, value in values.items() if value is not None}
