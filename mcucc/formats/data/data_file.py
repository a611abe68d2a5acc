"""`--data`: the one reader of samples, in whatever form a user has them."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from mcucc.formats.data import archive_keys, images, sounds
from mcucc.formats.data.array_files import open_npy, open_npz, open_raw
from mcucc.formats.data.data import Data
from mcucc.formats.data.feed import Feed, feed_of, frames_in, in_tensor_layout
from mcucc.formats.data.folders import list_folder
from mcucc.formats.data.frames import each_frame, generate_inputs
from mcucc.formats.data.options import DataOptions
from mcucc.formats.data.recordings import read_recordings
from mcucc.formats.data.sound_sources import find_sounds
from mcucc.formats.data.tables import read_label_list, read_table
from mcucc.formats.data.values import Values, in_memory, spooled
from mcucc.ir import Array, Graph, Tensor
from mcucc.ir.attachments import Attachments, CameraFrontEnd, Framing
from mcucc.ir.program import Program
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError
from mcucc.util.progress import OnProgress, reported, unreported

InputSource: TypeAlias = str | os.PathLike[str] | Array
DataSource: TypeAlias = InputSource | Sequence[InputSource] | Mapping[str, Array]
"""A file, a folder or an array; one of those for each input; or arrays by the keys that an .npz file would have."""
Use: TypeAlias = Literal["inputs", "outputs", "labels"]
"""What is wanted besides the inputs: nothing, the expected outputs, or the labels."""

KINDS = {
    **dict.fromkeys((".npy", ".bin"), "array"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "table"),
    **dict.fromkeys(images.SUFFIXES, "image"),
    **dict.fromkeys(sounds.SUFFIXES, "sound"),
}
FORMS = "--data takes one .npz, or for each input a .npy, .bin or .csv file, an image, a sound or a folder of them."
NAMED_NOTES = 3


def read_data(
    source: DataSource,
    model: Graph | Program,
    options: DataOptions | None = None,
    use: Use = "inputs",
    *,
    file_graph: Graph | None = None,
    report: OnProgress = unreported,
) -> Data:
    """Checks the data against the model's inputs, whose shapes must be known. Raises UsageError, naming the file.

    If a float input is quantised at once, the `file_graph` tells what range of pixels it expects.
    """
    reader = _Reader(model, options or DataOptions(), use, file_graph, report)
    sources = listed(source)
    if framing := reader.attachments.framing:
        return read_sounds(sources, framing, model.inputs[0], reader.options, use, report)
    match sources:
        case [Mapping() as arrays]:
            named = {key: functools.partial(in_memory, key, np.asarray(array)) for key, array in arrays.items()}
            data = reader.archive(named, "The data")
        case [str() | os.PathLike() as path] if Path(path).suffix.lower() == ".npz":
            data = reader.archive(open_npz(Path(path)), os.fspath(path))
        case _ if len(sources) == len(model.inputs):
            data = _joined(list(map(reader.one_input, sources, model.inputs)))
        case _:
            count = len(model.inputs)
            raise UsageError(f"The model has {count} input(s). Give --data once for each, or once with an .npz file.")
    return reader.finished(data)


def read_sounds(
    source: DataSource, framing: Framing, hop: Tensor, options: DataOptions, use: Use, report: OnProgress = unreported
) -> Data:
    """As `read_data`, for an audio front end."""
    found = find_sounds(listed(source))
    data = read_recordings(reported(found.sounds[: options.frames], report), framing, hop)
    count = min(data.count, options.frames or data.count)
    clips = [clip for clip in data.clips if clip.runs.start < count]
    labels = _targets(options, found.labels if use == "labels" else None)
    labels = None if labels is None else _by_sample(labels, len(found.sounds))[: len(clips)]
    notes = (*found.notes, *data.notes)
    return replace(data, count=count, clips=clips, labels=labels, classes=found.classes, notes=notes)


def listed(source: DataSource) -> list[Any]:
    return [source] if isinstance(source, str | os.PathLike | np.ndarray | Mapping) else list(source)


def first_frame(paths: Sequence[Path], program: Program) -> list[Array]:
    """Of these files, or a seeded one if there are none."""
    if not paths:
        return next(each_frame(generate_inputs(program.inputs, 1)))
    return next(iter(read_data(paths, program, DataOptions(frames=1)))).inputs


@dataclass(frozen=True)
class _Reader:
    model: Graph | Program
    options: DataOptions
    use: Use
    file_graph: Graph | None
    report: OnProgress

    def archive(self, arrays: Mapping[str, Callable[[], Values]], name: str) -> Data:
        model, unused = self.model, list(arrays)

        def take(key: str) -> Values:
            unused.remove(key)
            return arrays[key]()

        def feeds(side: str, tensors: Sequence[Tensor], signature: Mapping[str, int]) -> list[Feed]:
            names = [
                {each.name, *(key for key in signature if signature[key] == at)} for at, each in enumerate(tensors)
            ]
            keys = archive_keys.tensor_keys(unused, side, names, name)
            if side == "in" and not keys:  # np.savez calls arrays that are given no names arr_0, arr_1 and so on
                keys = unused[: len(tensors)] if len(unused) == 1 or "arr_0" in unused else []
                if len(keys) != len(tensors):
                    raise archive_keys.missing(arrays, side, len(tensors), name)
            meaning = self.options.values if side == "in" else None
            return [feed_of(take(key), tensor, meaning) for key, tensor in zip(keys, tensors, strict=False)]

        input_keys, output_keys = (model.input_keys, model.output_keys) if isinstance(model, Program) else ({}, {})
        inputs = feeds("in", model.inputs, input_keys)
        outputs = feeds("out", model.outputs, output_keys) if self.use == "outputs" else []
        data = Data(inputs=inputs, outputs=outputs, count=len(inputs[0]) if inputs else 1)
        if outputs and (key := archive_keys.find(unused, archive_keys.TOLERANCE)):
            data = replace(data, tolerances=_tolerances(take(key), len(outputs)))
        if self.use == "labels" and (key := archive_keys.find(unused, (*archive_keys.LABELS, r"arr\d"))):
            data = replace(data, labels=take(key).whole())
        return replace(data, notes=(f"Of {name}, this is ignored: {', '.join(unused)}.",) if unused else ())

    def one_input(self, source: InputSource, tensor: Tensor) -> Data:
        if not isinstance(source, str | os.PathLike):
            feed = feed_of(in_memory("The array", np.asarray(source)), tensor, self.options.values)
            return Data(inputs=[feed], count=len(feed))
        if (path := Path(source)).is_dir():
            return self.folder(path, tensor)
        kind = KINDS.get(path.suffix.lower())
        if kind is None:
            raise UsageError(f"Cannot use {path}: {FORMS}" if path.exists() else f"--data: {path} does not exist.")
        if kind == "table":
            table = read_table(path, tensor, self.options.label_column, self.classes)
            feed = feed_of(table.values, tensor, self.options.values, is_text=True)
            return Data(inputs=[feed], count=len(feed), labels=table.labels, notes=table.notes)
        if kind == "array":
            feed = feed_of(_array_file(path, tensor), tensor, self.options.values)
            return Data(inputs=[feed], count=len(feed))
        return self.files([path], tensor, path.parent)

    def folder(self, path: Path, tensor: Tensor) -> Data:
        folder = list_folder(path, KINDS, ".txt" if self.attachments.detector else None)
        data = self.files(folder.files[: self.options.frames], tensor, path)
        labels = np.array([Path(file).parts[0] for file in data.files]) if folder.classes else data.labels
        return replace(data, labels=labels, classes=folder.classes, notes=(*folder.notes, *data.notes))

    def files(self, paths: Sequence[Path], tensor: Tensor, folder: Path) -> Data:
        """Of one kind. Each holds one frame or several."""
        kind, each_path = KINDS[paths[0].suffix.lower()], reported(paths, self.report)
        counts: list[int] = []
        labels: list[Array] = []
        notes: list[str] = []
        photos: list[images.Photo] = []

        def arrays() -> Iterator[Array]:
            types = set()
            orders: dict[frozenset[str], list[str]] = {}
            for path in each_path:
                if kind == "table":
                    table = read_table(path, tensor, self.options.label_column, self.classes, is_one_recording=True)
                    if orders.setdefault(frozenset(table.headings), table.headings) != table.headings:
                        raise UsageError(f"{path} has its columns in another order than the files before it.")
                    labels.extend([] if table.labels is None else [table.labels])
                    notes.extend(note.replace(str(path), "the tables") for note in table.notes)
                values = table.values if kind == "table" else in_tensor_layout(_array_file(path, tensor), tensor)
                counts.append(frames_in(values, tensor))
                array = values.whole().reshape(counts[-1], -1)
                array = array.astype(np.float64) if array.dtype.kind == "f" else array
                types.add(array.dtype)
                if len(types) > 1:
                    raise UsageError(f"{path} holds {values.dtype.name}, unlike the files before it.")
                yield array

        if kind == "image":
            feed, counts = self.images(each_path, tensor, photos), [1] * len(paths)
        elif kind == "sound":
            feed = sounds.read_waveforms(each_path, tensor, counts)
        else:
            feed = feed_of(spooled(str(folder), arrays()), tensor, self.options.values, is_text=kind == "table")
        names = [path.relative_to(folder).as_posix() for path in paths]
        return Data(
            inputs=[feed],
            count=len(feed),
            files=[name + f" #{at}" * (n > 1) for name, n in zip(names, counts, strict=True) for at in range(n)],
            photos=photos,
            labels=np.concatenate(labels) if len(labels) == len(paths) else None,
            notes=tuple(dict.fromkeys(notes))[:NAMED_NOTES],
        )

    def images(self, paths: Iterator[Path], tensor: Tensor, photos: list[images.Photo]) -> Feed:
        if isinstance(camera := self.attachments.front_end, CameraFrontEnd) and tensor is self.model.inputs[0]:
            return images.read_as_camera(paths, tensor, camera.pixel_format, photos)
        return images.read_images(paths, tensor, self.options, self.calibrated(tensor), photos)

    def finished(self, data: Data) -> Data:
        feeds = [*data.inputs, *data.outputs]
        if (counts := list(map(len, feeds))) != [data.count] * len(feeds):
            raise UsageError(f"Each array of --data needs the same number of frames, and they have {counts}.")
        labels = _targets(self.options, data.labels if self.use == "labels" else None)
        notes = [*data.notes, *(note for feed in feeds for note in feed.notes)]
        if data.labels is not None and self.use == "outputs":
            notes.append("The labels are ignored. `mcucc evaluate` compares the results with them.")
        if labels is not None:
            labels = _by_sample(labels, data.count)[: self.options.frames]
        return replace(
            data, count=min(data.count, self.options.frames or data.count), labels=labels, notes=tuple(notes)
        )

    @property
    def attachments(self) -> Attachments:
        return self.model.attachments if isinstance(self.model, Program) else Attachments()

    @property
    def classes(self) -> int:
        """How many the model may tell apart, judging by the length of its outputs."""
        return max((sizes[0] for each in self.model.outputs if len(sizes := without_ones(each.shape)) == 1), default=0)

    def calibrated(self, tensor: Tensor) -> Tensor:
        """The input, or what it is quantised to at once."""
        if not (graph := self.file_graph) or tensor.scale:
            return tensor
        own = graph.inputs[self.model.inputs.index(tensor)]
        return next((node.output for node in graph.nodes if node.op == "QUANTIZE" and own in node.inputs), tensor)


def _joined(parts: Sequence[Data]) -> Data:
    """Each has one input."""
    if not parts:
        return Data(inputs=[], count=1)
    return replace(
        next((part for part in parts if part.labels is not None), parts[0]),
        inputs=[part.inputs[0] for part in parts],
        notes=tuple(note for part in parts for note in part.notes),
    )


def _array_file(path: Path, tensor: Tensor) -> Values:
    return open_npy(path) if path.suffix.lower() == ".npy" else open_raw(path, tensor)


def _targets(options: DataOptions, own_labels: Array | None) -> Array | None:
    if (targets := options.targets) is None:
        return own_labels
    return _label_file(Path(targets)) if isinstance(targets, str | os.PathLike) else np.asarray(targets)


def _label_file(path: Path) -> Array:
    return open_npy(path).whole() if path.suffix.lower() == ".npy" else read_label_list(path)


def _by_sample(labels: Array, count: int) -> Array:
    if count == 1 or labels.size == count:
        labels = labels.reshape(count, -1)
    if labels.shape[:1] != (count,) or not labels.size:
        raise UsageError(f"The data has {count:,} samples, and its labels have the shape {list(labels.shape)}.")
    if labels.dtype.kind not in "biufUS":
        raise UsageError(f"The labels are {labels.dtype.name}, and must be numbers or text.")
    return labels.reshape(count, -1)


def _tolerances(values: Values, outputs: int) -> tuple[float, ...]:
    given = values.whole().ravel()
    if given.dtype.kind not in "iuf" or len(given) not in (1, outputs) or not ((given >= 0) & (given < np.inf)).all():
        raise UsageError(f"{values.name} must be one number from 0 up, or one for each output.")
    return tuple(np.broadcast_to(given, outputs).astype(float).tolist())
