"""What the generated C computed in each tensor, for each sample. It is kept on disk, and read a tensor at a time."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mcucc.driver.host import start_on_host
from mcucc.driver.options import Options
from mcucc.ir import Array, Graph, Tensor
from mcucc.quantize.model_file import with_handles

BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class Host:
    """Runs graphs as generated C on this computer."""

    keeps_state: bool
    """The samples follow each other in time. Otherwise the state is reset before each."""

    def run(self, graph: Graph, frames: Iterable[Sequence[Array]]) -> Generator[list[Array], None, None]:
        with start_on_host(with_handles(graph), Options(rewrite=False)) as process:
            for frame in frames:
                if process.program.state_bytes and not self.keeps_state:
                    process.reset_state()
                yield process.infer(frame)


@dataclass(frozen=True)
class View:
    """A tensor whose values are (source + offset) * gain, and so need not be recorded."""

    source: Tensor
    offset: Array
    gain: Array


@dataclass(frozen=True)
class Recording:
    folder: Path
    count: int
    rows: Array | None = None
    """The samples that are read, if not all."""
    views: Mapping[Tensor, View] = field(default_factory=dict)
    _files: dict[Tensor, Path] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count if self.rows is None else len(self.rows)

    def __contains__(self, tensor: Tensor) -> bool:
        return tensor in self._files or tensor in self.views

    def __getitem__(self, tensor: Tensor) -> Array:
        """The samples lie along a new first axis."""
        view = self.views.get(tensor)
        values = np.fromfile(self._files[view.source if view else tensor], tensor.dtype.numpy)
        values = values.reshape(self.count, *tensor.shape)[slice(None) if self.rows is None else self.rows]
        if view:
            values += view.offset
            values *= view.gain
        return values

    def only(self, rows: Array) -> Recording:
        """`rows` count among all the samples. Both recordings share their files."""
        return replace(self, rows=rows)

    def frames(self, tensors: Sequence[Tensor]) -> Iterator[list[Array]]:
        columns = [self[tensor] for tensor in tensors]
        return ([column[row, ...] for column in columns] for row in range(len(self)))

    def add(self, tensors: Sequence[Tensor], frames: Iterable[Sequence[Array]]) -> None:
        """Takes `count` frames, each with an array for each tensor."""
        self._files.update({tensor: self.folder / str(at) for at, tensor in enumerate(tensors, len(self._files))})
        size, remaining = 1 + BATCH_BYTES // max(sum(tensor.nbytes for tensor in tensors), 1), iter(frames)
        while batch := list(itertools.islice(remaining, size)):
            for tensor, column in zip(tensors, zip(*batch, strict=True), strict=True):
                with self._files[tensor].open("ab") as file:
                    file.write(b"".join(values.tobytes() for values in column))

    def another(self, name: str) -> Recording:
        """An empty recording for as many samples as this one reads."""
        (self.folder / name).mkdir()
        return Recording(self.folder / name, len(self))
