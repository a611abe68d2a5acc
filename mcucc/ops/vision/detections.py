"""DETECTIONS turns a detector's outputs into a list of boxes and their number.

It is one operator so that only the few boxes whose stored scores pass the threshold ever become floats.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mcucc.formats.data.placement import Placement
from mcucc.ir import DType, Node, Tensor
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import Binding, Field, Kernel, Read, Scratch, Step, Update, Write, table
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.operator import MANY, QUANTIZED, Operator, register
from mcucc.targets.target import Target

BOX_FLOATS = 6
CANDIDATES_PER_DETECTION, LEAST_CANDIDATES = 10, 100
"""Suppression starts from this many of the best boxes, since a model gives several for each object."""


@dataclass(frozen=True)
class Grid:
    """How one input holds boxes. A plain list of boxes is one cell with an anchor for each."""

    counts: tuple[int, int, int]
    """Rows, columns and anchors."""
    steps: tuple[int, int, int, int]
    """The elements from one row, column, anchor and field to the next."""
    unit: tuple[float, float]
    """The model's pixels that 1 stands for in a box's x and y."""
    anchors: tuple[float, ...] = ()
    """Each one's width and height, if the boxes are still to be worked out from them."""


@options_class
class DetectionOptions(NodeOptions):
    kind: Literal["fomo", "darknet", "yolov5", "yolov8"]
    grids: tuple[Grid, ...]
    classes: int
    threshold: float
    score_unit: float = 1
    """The probability that a score of 1 stands for."""
    most: int
    most_overlap: float
    placement: Placement
    """Of the frame in the model's input."""


def lower(node: Node, target: Target) -> Iterator[Step]:
    options = node.options_as(DetectionOptions)
    is_fomo, boxes = options.kind == "fomo", sum(math.prod(grid.counts) for grid in options.grids)
    capacity = options.most if is_fomo else min(max(CANDIDATES_PER_DETECTION * options.most, LEAST_CANDIDATES), boxes)
    candidates = Tensor("candidates", DType.INT32, (1 + BOX_FLOATS * capacity,))
    for index, (source, grid) in enumerate(zip(node.inputs, options.grids, strict=True)):
        shared: dict[str, Field] = {
            "rows": grid.counts[0],
            "columns": grid.counts[1],
            "classes": options.classes,
            "capacity": capacity,
            "least": _least_stored(source, options, is_logit=bool(grid.anchors)),
            "scale": 1.0 if source.dtype is DType.FLOAT32 else source.scale,
            "zero_point": 0.0 if source.dtype is DType.FLOAT32 else float(source.zero_point),
            "unit": tuple(map(float, grid.unit)),
        }
        written = Update(candidates) if index else Write(candidates)
        yield (_find_blobs if is_fomo else _find_boxes)(source, grid, options, shared, written)
    spans = options.placement.across, options.placement.down
    yield Step(
        Kernel("portable/vision/keep_boxes"),
        {
            "most": options.most,
            "most_overlap": 1.0 if is_fomo else float(options.most_overlap),
            "ratio": tuple(float(span.ratio) for span in spans),
            "origin": tuple(float(span.origin) for span in spans),
            "low": tuple(float(span.start) for span in spans),
            "high": tuple(float(span.stop) for span in spans),
        },
        (Read(candidates), *map(Write, node.outputs)),
        cycles=300 * options.most,  # for each result, a few overlaps of about 80 cycles and its four edges
    )


def _least_stored(source: Tensor, options: DetectionOptions, *, is_logit: bool) -> int | float:
    """For YOLO it errs low by more than any rounding, and the kernel then compares the score as a float."""
    threshold = options.threshold if options.kind == "fomo" else options.threshold * (1 - 1e-5)
    real = math.log(threshold / (1 - threshold)) if is_logit else threshold / options.score_unit
    if source.dtype is DType.FLOAT32:
        return float(real)
    low, high = source.dtype.limits
    return min(max(math.ceil(real / source.scale) + source.zero_point, low), high + 1)


def _types(source: Tensor) -> dict[str, Binding]:
    return {"Value": c_type(source.dtype), "Bound": "float" if source.dtype is DType.FLOAT32 else "int32_t"}


def _find_blobs(source: Tensor, grid: Grid, options: DetectionOptions, shared: dict[str, Field], out: Write) -> Step:
    cells = math.prod(grid.counts)
    return Step(
        Kernel("portable/vision/find_blobs", suffix(source.dtype), _types(source), stack=224),
        shared | {"cell_step": grid.steps[1], "class_step": grid.steps[3]},
        (Read(source), out, Scratch(cells), Scratch(2 * cells)),
        cycles=20 * cells * options.classes,  # two passes, each a load, a comparison and a branch or a store
    )


def _find_boxes(source: Tensor, grid: Grid, options: DetectionOptions, shared: dict[str, Field], out: Write) -> Step:
    has_objectness = options.kind != "yolov8"
    form = {"has_objectness": has_objectness, "has_grid": bool(grid.anchors), "is_darknet": options.kind == "darknet"}
    variant = f"{options.kind}{'_grid' * bool(grid.anchors)}_{suffix(source.dtype)}"
    shapes = table(np.array(grid.anchors, np.float32), "anchors", "Each anchor's width and height in pixels.")
    return Step(
        Kernel("portable/vision/find_boxes", variant, _types(source) | {k: int(v) for k, v in form.items()}, stack=256),
        {
            **shared,
            **dict(zip(("row_step", "column_step", "anchor_step", "field_step"), grid.steps, strict=True)),
            "anchors": grid.counts[2],
            "is_first": int(not isinstance(out, Update)),
            "threshold": float(options.threshold),
            "score_unit": float(options.score_unit),
            "shapes": shapes if grid.anchors else None,
        },
        (Read(source), out),
        # Nearly every box fails at its first comparison. Without objectness, that follows a pass over its classes.
        cycles=math.prod(grid.counts) * (16 if has_objectness else 16 + 9 * options.classes),
    )


register(
    Operator(
        name="DETECTIONS",
        is_internal=True,
        types=(*QUANTIZED, DType.FLOAT32),
        optional_inputs=MANY,
        outputs=2,
        keeps_type=False,
        rescales=True,
        shape=lambda node: [(node.options_as(DetectionOptions).most, BOX_FLOATS), (1,)],
        lower=lower,
    )
)
