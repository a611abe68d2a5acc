"""A model run over a user's data, as `run` and `evaluate` do it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mcucc.driver.attached import infer_sample, through_front_end
from mcucc.driver.build import Build, compile_within_budget, emit_build, loaded
from mcucc.driver.compiler import choose_signature
from mcucc.driver.options import BuildOptions, Options
from mcucc.driver.output import write_file
from mcucc.driver.place import Engine, Place
from mcucc.formats import Source
from mcucc.formats.data.archive_writer import ArchiveWriter
from mcucc.formats.data.data import Data, Sample
from mcucc.formats.data.data_file import DataSource, Use, read_data
from mcucc.formats.data.options import DataKeywords, DataOptions
from mcucc.ir import Array, Model
from mcucc.sensors.options import NO_SENSORS, for_build
from mcucc.util.errors import UsageError, VerificationError
from mcucc.util.progress import progress


class PlaceOptions(BuildOptions, total=False):
    """The keywords of `mcucc.Runner`: those of a build, and where it runs."""

    qemu: bool
    port: str | None
    timeout: float | None


class RunOptions(PlaceOptions, DataKeywords, total=False):
    """The keywords of `mcucc.run` and `mcucc.evaluate`, which also say how the data is read."""


def place_of(keywords: PlaceOptions) -> Place:
    given: dict[str, Any] = {**keywords}
    where = {key: given.pop(key) for key in ("qemu", "port", "timeout") if key in given}
    return Place(Options.of(**given), **where)


def split_keywords(keywords: RunOptions) -> tuple[Place, DataOptions]:
    given: Any = {**keywords}
    reading = {each.name: given[each.name] for each in fields(DataOptions) if given.get(each.name) is not None}
    own: Any = {key: value for key, value in given.items() if key in NO_SENSORS or not hasattr(DataOptions, key)}
    return place_of(for_build(own)), DataOptions(**reading)


def build_for(source: Source | Model, place: Place) -> Build:
    model = loaded(source)
    return emit_build(model, compile_within_budget(model, place.options), place.options)


@dataclass(frozen=True)
class Job:
    """The model is compiled and the data is checked before anything is started, so that mistakes show at once."""

    place: Place
    build: Build
    data: Data
    keep_state: bool
    """The state carries over from one sample to the next. Otherwise it is reset before each."""

    @staticmethod
    def of(
        model: Source | Model, data: DataSource, place: Place, reading: DataOptions, use: Use, keep_state: bool
    ) -> Job:
        build = build_for(model, place)
        graph = choose_signature(build.model, place.options.signature).graph
        with progress("Reading") as report:
            samples = read_data(data, build.program, reading, use, file_graph=graph, report=report)
        return Job(place, build, samples, keep_state or bool(samples.clips))

    @cached_property
    def alone(self) -> Job:
        """The model without a front end or a head, on this computer, with the data as the front end hands it on."""
        attachments, data = self.build.program.attachments, self.data
        if not attachments.all:
            return self
        place = Place(replace(self.build.options.for_host(), **NO_SENSORS, labels=None))
        build = build_for(self.build.model, place)
        if attachments.front_end:
            data = through_front_end(data, attachments.front_end, build.program.inputs[0], place.options)
        return Job(place, build, data, self.keep_state)

    @property
    def notes(self) -> tuple[str, ...]:
        kept = "carries over from one frame to the next (--keep-state)"
        state = f"The model's state {kept if self.keep_state else 'is reset before each frame (--reset-state)'}."
        return (*self.build.notes, *self.data.notes, *[state] * (self.build.state_bytes > 0 and not self.data.clips))

    def infer(self, engine: Engine, sample: Sample) -> list[Array]:
        if engine.program.state_bytes and (sample.is_first or not self.keep_state):
            engine.reset_state()
        try:
            return infer_sample(engine, sample.inputs)
        except VerificationError as error:
            raise VerificationError(f"The run failed on {sample.name}. {error}") from None

    @contextmanager
    def started(
        self, output: str | os.PathLike[str] | None = None, *, shows_progress: bool = True
    ) -> Iterator[Iterator[tuple[Sample, list[Array]]]]:
        """Gives each sample with the model's outputs. When the block has ended, `output` is written as an .npz file."""
        if output is not None and Path(output).suffix.lower() != ".npz":
            raise UsageError(f"The output is written as NumPy's .npz, and so its name must end in that: {output}.")

        def results() -> Iterator[tuple[Sample, list[Array]]]:
            for done, sample in enumerate(self.data):
                report(done, len(self.data))
                outputs = self.infer(engine, sample)
                record(outputs)
                yield sample, outputs

        with (
            nullcontext(lambda _: None) if output is None else self._recording(Path(output)) as record,
            self.place.start(self.build) as engine,
            progress("Running", shown=shows_progress) as report,
        ):
            yield results()

    @contextmanager
    def _recording(self, path: Path) -> Iterator[Callable[[list[Array]], None]]:
        """Takes each sample's outputs in turn. `in0…` and `out0…` are the model's own, and a head's results follow."""
        alone, program = self.alone, self.build.program
        sides = {"in": alone.build.program.inputs, "out": alone.build.program.outputs}
        keys = {f"{side}{index}": tensor for side, tensors in sides.items() for index, tensor in enumerate(tensors)}
        has_head, samples = program.attachments.head is not None, iter(alone.data)
        keys |= {tensor.name: tensor for tensor in program.outputs[0 if has_head else len(sides["out"]) :]}

        def record(outputs: list[Array]) -> None:
            sample = next(samples)
            own = alone.infer(engine, sample) if engine else []
            archive.add([*sample.inputs, *own, *outputs])

        with ArchiveWriter(keys) as archive, alone.place.start(alone.build) if has_head else nullcontext() as engine:
            yield record
            write_file(path, archive.write)
