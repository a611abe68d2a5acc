"""Runs a model with `--decode` over photographs, and scores what it finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mcucc.driver.attached import head_results
from mcucc.driver.job import Job
from mcucc.formats.data.box_labels import read_boxes
from mcucc.ir import Array, DType
from mcucc.ir.attachments import DetectionHead
from mcucc.sensors.detections import Detection, detections_in
from mcucc.util.errors import UsageError
from mcucc.verify.accuracy.objects import Tally
from mcucc.verify.accuracy.other_model import OtherModel, counterpart

NO_BOXES = "The data has no labelled objects. Give photographs, each with a .txt file of boxes in YOLO's format."


def detector_findings(job: Job, head: DetectionHead, other: OtherModel | None, *, needs_labels: bool) -> dict[str, Any]:
    labels = job.build.program.labels
    names = labels if len(labels) == head.classes else tuple(map(str, range(head.classes)))
    objects = read_boxes(job.data.photos, head.classes)
    if objects is None and (needs_labels or not other):
        raise UsageError(NO_BOXES)
    with job.started() as results:
        mine = [detections_in(outputs, names, sample.photo) for sample, outputs in results]

    def tally(found: Iterable[list[Detection]], present: Iterable[Array]) -> Tally:
        counts = Tally(names, by_centres=head.finds_centres)
        for at, (detections, boxes) in enumerate(zip(found, present, strict=False)):
            counts.add(job.data.name_of(at), detections, boxes)
        return counts

    findings = {} if objects is None else tally(mine, objects).findings()
    if other:
        theirs = list(_others_detections(job, head, other))
        rows = (np.array([(each.class_index, *each.box) for each in found]).reshape(-1, 5) for found in theirs)
        findings["agreement"] = tally(mine, rows).f1
        findings["against_f1"] = None if objects is None else tally(theirs, objects).f1
    return findings


def _others_detections(job: Job, head: DetectionHead, other: OtherModel) -> Iterator[list[Detection]]:
    """The other model's outputs go through the same head, in a form that takes them as floats."""
    alone, graph = job.alone, head.graph.copy()
    for tensor in graph.inputs:
        tensor.dtype, tensor.quantization = DType.FLOAT32, None
    with other.start() as process:
        frames = (
            [counterpart(outputs, *each).astype(np.float32) for each in enumerate(alone.build.program.outputs)]
            for outputs in (other.infer(process, sample) for sample in alone.data)
        )
        results = head_results(replace(head, graph=graph), frames, graph.inputs, job.build.options)
        for at, outputs in enumerate(results):
            yield detections_in(outputs, (), job.data.photos[at] if job.data.photos else None)
