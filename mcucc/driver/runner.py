"""Runs the generated C from Python: over a set of data, or one call at a time."""

from __future__ import annotations

import os
import weakref
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcucc.driver.job import Job, PlaceOptions, RunOptions, build_for, place_of, split_keywords
from mcucc.emit.interface import classifier, ports
from mcucc.formats import Source
from mcucc.formats.data.data_file import DataSource
from mcucc.formats.data.feed import feed_of
from mcucc.formats.data.frames import stacked
from mcucc.formats.data.scaling import to_real
from mcucc.formats.data.values import in_memory
from mcucc.ir import Array, Model
from mcucc.sensors.detections import Detection, detections_in
from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Results:
    """Each array has the frames along its first axis."""

    names: tuple[str, ...]
    """Each frame's file, or its number."""
    outputs: list[Array]
    """As real values, one array for each of the model's outputs."""
    stored: list[Array]
    """The same, in the outputs' own types."""
    top_classes: Array | None
    """As `NAME_top_class` gives them, if an output is a row of scores."""
    labels: tuple[str, ...]
    notes: tuple[str, ...]
    detections: list[list[Detection]] | None = None
    """With `decode`, each frame's objects: in the camera's pixels, or else in the photograph's or the input's."""


def run(
    model: Source | Model,
    data: DataSource,
    output: str | os.PathLike[str] | None = None,
    *,
    keep_state: bool = True,
    **options: Unpack[RunOptions],
) -> Results:
    """Runs a model on each frame of `data` in turn. `output` names an .npz file for the inputs and outputs."""
    job = Job.of(model, data, *split_keywords(options), "inputs", keep_state)
    with job.started(output) as results:
        names, frames = zip(*((sample.name, outputs) for sample, outputs in results), strict=True)
    program, stored = job.build.program, stacked(frames)
    scores = classifier(ports(program))
    top_classes = stored[scores.index].reshape(len(names), -1).argmax(axis=1) if scores else None
    real = list(map(to_real, stored, program.outputs))
    if not program.attachments.detector:
        return Results(names, real, stored, top_classes, program.labels, job.notes)
    photos = job.data.photos if job.data.photos and not program.attachments.front_end else [None] * len(names)
    found = [detections_in(outputs, program.labels, photo) for outputs, photo in zip(frames, photos, strict=False)]
    return Results(names, real, stored, None, program.labels, job.notes, found)


class Runner:
    """A model that is compiled once, and then called with one frame at a time. It keeps its state until `reset`.

    It ends with `close`, with a `with` block, or when nothing refers to it. One thread may use it at a time.
    """

    def __init__(self, model: Source | Model, **options: Unpack[PlaceOptions]) -> None:
        place = place_of(options)
        self.build = build_for(model, place)
        self._place, running = place, ExitStack()
        self._engine = running.enter_context(place.start(self.build))
        self._finalizer = weakref.finalize(self, running.close)

    def __repr__(self) -> str:
        program = self.build.program
        return f"<Runner on {self._place}: {list(program.inputs)} to {list(program.outputs)}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, *inputs: ArrayLike) -> list[Array]:
        """Takes an array for each input, and gives real values for each output.

        For a quantised input, floats are quantised and integers are taken as they are.
        """
        return list(map(to_real, self.stored(*inputs), self.build.program.outputs))

    def stored(self, *inputs: ArrayLike) -> list[Array]:
        """Runs a frame likewise, and gives the outputs in their own types."""
        tensors = self.build.program.inputs
        if len(inputs) != len(tensors):
            raise UsageError(f"The model has {len(tensors)} input(s), and was given {len(inputs)} array(s).")
        frame = []
        for index, (array, tensor) in enumerate(zip(inputs, tensors, strict=True)):
            feed = feed_of(in_memory(f"Input {index}", np.asarray(array)), tensor, None)
            if tensor.size and len(feed) != 1:
                raise UsageError(f"Input {index} holds {len(feed)} frames. Give one at a time, or use mcucc.run.")
            frame.append(next(iter(feed))[0])
        self._check_open()
        return self._engine.infer(frame)

    def reset(self) -> None:
        self._check_open()
        self._engine.reset_state()

    def close(self) -> None:
        self._finalizer()

    def _check_open(self) -> None:
        if not self._finalizer.alive:
            raise UsageError("The model was closed, and cannot run again.")
