"""What a model's output and the labels mean together: classes, or the targets of a regression."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.formats.data.scaling import is_quantised
from mcucc.ir import Array, Tensor
from mcucc.util.errors import UsageError

MAX_CLASSES = 4096
"""The confusion matrix has the square of this many cells."""
NAMED_CLASSES = 8


@dataclass(frozen=True)
class Task:
    output: Tensor
    axis: int | None
    """That of the classes' scores. None if the output is one score, a class's number, or a regression's result."""
    names: tuple[str, ...]
    """Of the classes. A regression has none."""
    expected: Array | None
    """A row for each sample, of class numbers or real values. None if the data has no labels."""
    notes: tuple[str, ...] = ()

    def reduced(self, real: Array) -> Array:
        """As much of one frame's output as `predictions` needs."""
        return (real if self.axis is None else real.reshape(self.output.shape).argmax(self.axis)).ravel()

    def predictions(self, rows: Sequence[Array]) -> Array:
        """In the form of `expected`, from what `reduced` gave for each sample."""
        values = np.stack(rows)
        if not self.names or self.axis is not None:
            return values
        if _is_real(self.output):  # One score: a probability if it stays between 0 and 1, and otherwise a logit.
            return np.asarray(values > (0.5 if ((values >= 0) & (values <= 1.01)).all() else 0), np.int64)
        return values.astype(np.int64)


def task_of(output: Tensor, labels: Array | None, folders: Sequence[str], names: Sequence[str]) -> Task:
    """`labels` has a row for each sample. `folders` are the data's classes if it lists any, and `names` the model's."""
    axes = [axis for axis, size in enumerate(output.shape) if size > 1]
    if labels is None:
        axis = axes[-1] if axes else None
        count = output.shape[axes[-1]] if axes else 0 if _is_real(output) else 2
        return Task(output, axis, tuple(map(str, range(count))), None)
    labels = np.strings.decode(labels, errors="replace") if labels.dtype.kind == "S" else labels
    numbers, width = _numbers(labels), labels.shape[1]
    if numbers is not None and not np.isfinite(numbers).all():
        raise UsageError("The labels hold NaN or infinity.")
    if width != output.size:
        axis = next((axis for axis in reversed(axes) if output.shape[axis] * width == output.size), None)
        if axis is None:
            raise UsageError(f"Each sample has {width:,} labels, which do not suit the model's output {output!r}.")
        return _classification(output, axis, output.shape[axis], labels, folders, names)
    if not _is_real(output):
        return _classification(output, None, len(names), labels, folders, names)
    is_zero_or_one = numbers is not None and np.isin(numbers, (0, 1)).all()
    if not axes and (numbers is None or is_zero_or_one):
        return _classification(output, None, 2, labels, folders, names)
    if numbers is None:
        raise UsageError(f"Each sample has {width:,} labels, and not all are numbers.")
    one_hot = numbers.reshape(len(numbers), -1, output.shape[axes[-1]] if axes else 1)
    if is_zero_or_one and (one_hot.sum(axis=-1) == 1).all():
        return _classification(output, axes[-1], one_hot.shape[-1], one_hot.argmax(axis=-1), (), names)
    return Task(output, None, (), numbers)


def _classification(
    output: Tensor, axis: int | None, count: int, labels: Array, folders: Sequence[str], names: Sequence[str]
) -> Task:
    """`count` is 0 if only the labels can tell how many classes there are."""
    distinct, inverse = np.unique(labels, return_inverse=True)
    numbers = _numbers(distinct)
    is_whole = numbers is not None and bool((numbers == np.floor(numbers)).all())
    texts = [str(int(each)) for each in numbers] if numbers is not None and is_whole else list(map(str, distinct))
    count = count or (int(numbers.max()) + 1 if numbers is not None else len(folders or texts))
    if count > MAX_CLASSES:
        raise UsageError(f"There are {count:,} classes, which is past the limit of {MAX_CLASSES:,}.")
    names = tuple(names) if len(names) == count else ()
    are_indices = numbers is not None and is_whole and numbers.min() >= 0 and numbers.max() < count
    by_name = [_index_of(text, names) for text in (distinct if labels.dtype.kind == "U" else texts)]
    notes = []
    if None not in by_name and not (are_indices and labels.dtype.kind != "U"):
        indices = np.array(by_name)
    elif are_indices:
        indices, names = np.array(list(map(int, texts))), names or tuple(map(str, range(count)))
    elif names:
        unknown = [text for text, index in zip(texts, by_name, strict=True) if index is None]
        raise UsageError(f"The data has the class(es) {_listed(unknown)}, and the model's are {_listed(names)}.")
    else:
        names = tuple(folders or texts)
        if len(names) != count:
            cure = "Number them from 0, or give the model's classes in their order with --labels."
            raise UsageError(f"The data has {len(names):,} classes ({_listed(names)}), and the model {count:,}. {cure}")
        indices = np.array([names.index(each) for each in (distinct if folders else texts)])
        notes.append(f"The model's classes are taken to be in sorted order: {_listed(names)}. --labels gives another.")
    return Task(output, axis, names, indices[inverse].reshape(labels.shape), tuple(notes))


def _index_of(text: str, names: Sequence[str]) -> int | None:
    """Letter case counts only where it tells two classes apart."""
    found = [at for at, name in enumerate(names) if name == text]
    return next(iter(found or (at for at, name in enumerate(names) if name.casefold() == text.casefold())), None)


def _numbers(labels: Array) -> Array | None:
    try:
        return labels.astype(np.float64)
    except ValueError:
        return None


def _is_real(tensor: Tensor) -> bool:
    return tensor.dtype.numpy.kind == "f" or is_quantised(tensor)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, map(str, names[:NAMED_CLASSES]))) + " and more" * (len(names) > NAMED_CLASSES)
