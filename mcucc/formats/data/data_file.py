"""`--data` as frames of the model's tensors: one .npz, or a .npy, .bin or .csv for each input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mcucc.formats.data.array_files import load_numpy, load_raw, load_table
from mcucc.formats.data.frames import Frames, each_frame, frame_count, generate_inputs
from mcucc.ir import Array, Tensor
from mcucc.ir.program import Program
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Data:
    inputs: Frames
    outputs: Frames | None = None
    tolerances: tuple[float, ...] | None = None
    notes: tuple[str, ...] = ()

    def first(self, count: int | None) -> Data:
        outputs = self.outputs and [each[:count] for each in self.outputs]
        return replace(self, inputs=[each[:count] for each in self.inputs], outputs=outputs)


def first_frame(paths: Sequence[Path], program: Program) -> list[Array]:
    """Of these files, or a seeded one if there are none."""
    frames = load_data(paths, program.inputs, program.outputs).inputs if paths else generate_inputs(program.inputs, 1)
    return next(each_frame(frames))


def load_data(paths: Sequence[Path], inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Data:
    reader = _Reader()
    if len(paths) == 1 and paths[0].suffix.lower() == ".npz":
        data = reader.archive(paths[0], inputs, outputs)
    elif len(paths) == len(inputs):
        data = Data([reader.single(path, tensor) for path, tensor in zip(paths, inputs, strict=True)])
    else:
        raise UsageError(f"The model has {len(inputs)} input(s). Give --data once for each, or once with an .npz file.")
    counts = [len(array) for array in [*data.inputs, *(data.outputs or ())]]
    if set(counts) - {frame_count(data.inputs)}:
        raise UsageError(f"Each array of --data needs the same number of frames, and they have {counts}.")
    return replace(data, notes=tuple(reader.notes))


class _Reader:
    def __init__(self) -> None:
        self.notes: list[str] = []

    def archive(self, path: Path, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Data:
        arrays = load_numpy(path)
        found = ", ".join(map(repr, arrays)) or "nothing"

        def group(prefix: str, tensors: Sequence[Tensor]) -> Frames:
            keys = [f"{prefix}{index}" for index in range(len(tensors))]
            if {key for key in arrays if key.startswith(prefix) and key[len(prefix) :].isdigit()} != set(keys):
                raise UsageError(f"{path} holds {found}, and the model needs {', '.join(keys)}.")
            return [
                self.frames(arrays[key], tensor, f"{path}: {key}") for key, tensor in zip(keys, tensors, strict=True)
            ]

        frames = group("in", inputs)
        if not any(key.startswith("out") for key in arrays):
            return Data(frames)
        wanted = group("out", outputs)
        if "tolerance" not in arrays:
            return Data(frames, wanted)
        given = arrays["tolerance"].ravel()
        if (
            given.dtype.kind not in "iuf"
            or len(given) not in (1, len(outputs))
            or not ((given >= 0) & (given < np.inf)).all()
        ):
            raise UsageError(f"{path}: tolerance must be one number from 0 up, or one for each output.")
        return Data(frames, wanted, tuple(np.broadcast_to(given, len(outputs)).astype(float).tolist()))

    def single(self, path: Path, tensor: Tensor) -> Array:
        match path.suffix.lower():
            case ".npy":
                array = next(iter(load_numpy(path).values()), np.empty(0))
            case ".bin":
                array = load_raw(path, tensor)
            case ".csv" | ".tsv" | ".txt":
                array = self.table(path, tensor)
            case _:
                raise UsageError(f"Cannot use {path}: --data takes one .npz, or a .npy, .bin or .csv for each input.")
        return self.frames(array, tensor, str(path))

    def table(self, path: Path, tensor: Tensor) -> Array:
        table, first_line = load_table(path)
        if first_line > 1:
            self.notes.append(f"The numbers of {path} start on line {first_line}.")
        if tensor.dtype.numpy.kind in "iu" and tensor.scale and _fits(table, tensor):
            self.notes.append(f"{path} holds only whole numbers that fit {tensor.dtype}, so they count as quantised.")
            table = table.astype(tensor.dtype.numpy)
        sizes = without_ones(tensor.shape)
        row_sizes = {math.prod(sizes[axis:]) for axis in range(len(sizes) + 1)}
        is_stack_of_frames = tensor.size and table.shape[1] in row_sizes and table.size % tensor.size == 0
        return table.reshape(-1, *tensor.shape) if is_stack_of_frames else table

    def frames(self, array: Array, tensor: Tensor, label: str) -> Array:
        if array.dtype.kind not in ("biufc" if tensor.dtype.numpy.kind == "c" else "biuf"):
            raise UsageError(f"{label} holds {array.dtype.name}, and the model needs {tensor.dtype}.")
        sizes, one_frame = without_ones(array.shape), (without_ones(tensor.shape), (tensor.size,))
        if tensor.size and (not array.size or sizes not in one_frame and sizes[1:] not in one_frame):
            raise UsageError(
                f"{label} has the shape {list(array.shape)}, and the model needs {list(tensor.shape)}, "
                "or several such frames along a first axis."
            )
        count = array.size // tensor.size if tensor.size else len(np.atleast_1d(array))
        return np.ascontiguousarray(self.stored(array, tensor, label)).reshape(count, *tensor.shape)

    def stored(self, array: Array, tensor: Tensor, label: str) -> Array:
        dtype = tensor.dtype.numpy
        if dtype.kind in "fc" or array.dtype == dtype:
            return array.astype(dtype)
        if not np.isfinite(array).all():
            raise UsageError(f"{label} holds NaN or infinity, which {tensor.dtype} cannot.")
        if array.dtype.kind == "f" and tensor.scale:
            return self.quantised(array, tensor, label)
        if not _fits(array, tensor):
            cure = " Save real values as floats, to have them quantised." if tensor.scale else ""
            raise UsageError(f"{label} holds values from {array.min()} to {array.max()}, not all {tensor.dtype}.{cure}")
        return array.astype(dtype)

    def quantised(self, array: Array, tensor: Tensor, label: str) -> Array:
        with np.errstate(over="ignore"):
            steps = (array.astype(np.float32) / np.float32(tensor.scale)).astype(np.float64)
        exact = np.trunc(steps + np.copysign(0.5, steps)) + tensor.zero_point
        stored = np.clip(exact, *tensor.dtype.limits)
        clipped = f", and {count:,} of them clipped" if (count := int((stored != exact).sum())) else ""
        self.notes.append(f"{label} holds real values, which were quantised to {tensor.dtype}{clipped}.")
        return np.asarray(stored, tensor.dtype.numpy)


def _fits(array: Array, tensor: Tensor) -> bool:
    low, high = (0, 1) if tensor.dtype.numpy.kind == "b" else tensor.dtype.limits
    return bool(((array >= low) & (array <= high) & (array == np.floor(array))).all())
