"""`--decode`: the head that turns a detector's outputs into a list of boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcucc.formats.data.images import image_layout
from mcucc.formats.data.placement import Placement, Size
from mcucc.formats.data.scaling import is_quantised, real_range
from mcucc.ir import DType, Graph, Node, Origin, Shape, Tensor
from mcucc.ir.attachments import DetectionHead
from mcucc.ops.core.operator import QUANTIZED
from mcucc.ops.vision.detections import BOX_FLOATS, DetectionOptions, Grid
from mcucc.sensors.detector_file import Detector, read_detector
from mcucc.sensors.options import SensorOptions
from mcucc.util.errors import UsageError
from mcucc.util.integers import ceil_div

DEFAULT_DETECTIONS = 10
FOMO_THRESHOLD, YOLO_THRESHOLD = 0.5, 0.25
"""Those of Edge Impulse and of Ultralytics."""
MOST_CELLS = 1 << 16
YOLO_STRIDES = (8, 16, 32)
LARGEST_FRACTION = 4
"""An output that can hold more than this has its boxes in pixels."""
PERCENT_STEP = 0.4
"""With steps this coarse, an output could not hold scores from 0 to 1."""


@dataclass(frozen=True)
class _Image:
    """The model's input."""

    width: int
    height: int
    is_channels_first: bool
    is_reordered: bool
    """The file has its channels first, and `--channels-last` has moved them."""


@dataclass(frozen=True)
class _Reading:
    """How the model's outputs are understood."""

    grids: dict[Tensor, Grid]
    classes: int
    score_unit: float = 1
    notes: tuple[str, ...] = ()


def detection_head(
    fed: Tensor, results: list[Tensor], options: SensorOptions, frame: Size, placement: Placement
) -> DetectionHead:
    """`fed` is the model's input and `results` its outputs. The boxes are given in the pixels of the `frame`."""
    decode = options.decode
    detector = Detector(decode) if isinstance(decode, str) else read_detector(Path(decode or ""))
    layout = image_layout(fed)
    assert layout and layout[0]
    image = _Image(*layout[0], layout[2] or fed.rank == 4 and fed.shape[1] == 1, bool(fed.file_axes))
    scored = [each for each in results if each.dtype is DType.FLOAT32 or each.dtype in QUANTIZED and is_quantised(each)]
    is_fomo = detector.kind == "fomo"
    read, needed = (
        (_cells, "a grid of scores with the background's first, like [1,12,12,2]")
        if is_fomo
        else (_anchored_grids, f"{len(detector.anchors)} grid(s) with 5 + CLASSES channels for each anchor")
        if detector.anchors
        else (_box_list, "an output like [1,BOXES,5+CLASSES], or a TOML file with anchors")
        if detector.kind == "yolov5"
        else (_box_list, "an output like [1,4+CLASSES,BOXES]")
    )
    if not (reading := read(scored, image, detector)):
        raise UsageError(f"--decode {decode} needs {needed}. The model gives {', '.join(map(repr, results))}.")

    most, kind = options.max_detections or DEFAULT_DETECTIONS, detector.kind
    threshold = options.threshold or (FOMO_THRESHOLD if is_fomo else YOLO_THRESHOLD)
    settings: dict[str, Any] = {"kind": kind, "most": most, "most_overlap": detector.overlap, "placement": placement}
    decoding = DetectionOptions(
        grids=tuple(reading.grids.values()),
        classes=reading.classes,
        threshold=threshold,
        score_unit=reading.score_unit,
        **settings,
    )
    outputs = [Tensor("detections", DType.FLOAT32, (most, BOX_FLOATS)), Tensor("detection_count", DType.INT32, (1,))]
    node = Node("DETECTIONS", list(reading.grids), outputs, decoding, (Origin("DECODE", 0),))
    unused = [str(at) for at, tensor in enumerate(results) if tensor not in reading.grids]
    return DetectionHead(
        graph=Graph(results, outputs, [node]),
        macros={"MAX_DETECTIONS": most, "CLASS_COUNT": reading.classes},
        notes=(*reading.notes, *[f"--decode leaves out the model's output {', '.join(unused)}."] * bool(unused)),
        classes=reading.classes,
        frame_size=frame,
        finds_centres=is_fomo,
    )


def _cells(results: Sequence[Tensor], image: _Image, detector: Detector) -> _Reading | None:
    for tensor in results:
        if (found := _grid(tensor, image, ())) and found[1] > 1 and math.prod(found[0].counts) <= MOST_CELLS:
            if is_quantised(tensor) and real_range(tensor)[0] < -0.1:
                raise UsageError(
                    "--decode fomo needs probabilities, and the model gives logits. End it with a softmax."
                )
            return _Reading({tensor: found[0]}, found[1] - 1)
    return None


def _anchored_grids(results: Sequence[Tensor], image: _Image, detector: Detector) -> _Reading | None:
    """Converters reorder outputs, so the largest anchors go to the coarsest grid, as they do in training."""
    tensors = sorted((each for each in results if each.rank >= 3), key=lambda each: each.size)
    anchors = sorted(detector.anchors, key=lambda sizes: -sum(sizes) / len(sizes))
    found = {
        tensor: grid for tensor, sizes in zip(tensors, anchors, strict=False) if (grid := _grid(tensor, image, sizes))
    }
    fields = {count for _, count in found.values()}
    if not len(found) == len(tensors) == len(anchors) or len(fields) != 1 or min(fields) < 6:
        return None
    return _Reading({tensor: grid for tensor, (grid, _) in found.items()}, min(fields) - 5)


def _grid(tensor: Tensor, image: _Image, anchors: tuple[float, ...]) -> tuple[Grid, int] | None:
    """With its number of fields. The rows and columns are the axes that have the image's proportions."""
    count = len(anchors) // 2 or 1
    shape = tensor.shape[1:] if tensor.rank > 3 and tensor.shape[0] == 1 else tensor.shape
    # Each letter is an axis: rows, columns, anchors or fields.
    if len(shape) == 4:
        layouts = [(order, shape) for order in ("ayxf", "yxaf")]
    elif len(shape) == 3:
        layouts = [("yxaf", (*shape[:2], count, shape[2] // count)), ("afyx", (count, shape[0] // count, *shape[1:]))]
        layouts = layouts[::-1] if image.is_channels_first else layouts
    else:
        return None
    for order, sizes in layouts:
        rows, columns, found, fields = (sizes[order.index(axis)] for axis in "yxaf")
        is_in_proportion = abs(rows * image.width - columns * image.height) < max(image.width, image.height)
        if is_in_proportion and found == count and math.prod(sizes) == tensor.size > 0:
            y, x, anchor, field = (_step(sizes, order.index(axis)) for axis in "yxaf")
            unit = image.width / columns, image.height / rows
            return Grid((rows, columns, count), (y, x, anchor, field), unit, anchors), fields
    return None


def _step(shape: Shape, axis: int) -> int:
    return math.prod(shape[axis + 1 :])


def _box_list(results: Sequence[Tensor], image: _Image, detector: Detector) -> _Reading | None:
    """The boxes are along the axis that has one for each cell of the usual grids, or else along the longer one."""
    tensor = next((each for each in results if each.rank >= 2 and math.prod(each.shape[:-2]) == 1), None)
    if tensor is None:
        return None
    is_v5, shape = detector.kind == "yolov5", tensor.shape[-2:]
    usual = sum(ceil_div(image.width, each) * ceil_div(image.height, each) for each in YOLO_STRIDES) * (1 + 2 * is_v5)
    axis = max((0, 1) if is_v5 else (1, 0), key=lambda axis: (shape[axis] == usual, shape[axis]))
    if (classes := shape[1 - axis] - 4 - is_v5) < 1:
        return None
    # PyTorch's exports give pixels, and Ultralytics' TFLite exports give fractions.
    is_from_pytorch = image.is_channels_first or image.is_reordered
    in_pixels = real_range(tensor)[1] > LARGEST_FRACTION if tensor.scale else is_from_pytorch
    boxes = detector.boxes or ("pixels" if in_pixels else "fractions")
    scores = detector.scores or ("percent" if tensor.scale > PERCENT_STEP else "fractions")
    unit = (1, 1) if boxes == "pixels" else (image.width, image.height)
    grid = Grid((1, 1, shape[axis]), (0, 0, _step(shape, axis), _step(shape, 1 - axis)), unit)
    taken = f"{shape[axis]:,} boxes in {boxes}, with the scores of {classes:,} class(es) in {scores}"
    note = f"--decode takes {tensor!r} as {taken}. A TOML file can give other units."
    notes = () if detector.boxes and detector.scores else (note,)
    return _Reading({tensor: grid}, classes, 0.01 if scores == "percent" else 1, notes)
