"""A user's numbers as the frames of one tensor: whether their shape suits it, and what they stand for."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mcucc.formats.data.scaling import is_quantised, real_range, to_real, to_steps, to_stored
from mcucc.formats.data.values import Values, spooled
from mcucc.ir import Array, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError


@dataclass(frozen=True)
class Feed:
    """The frames of one tensor."""

    values: Values
    tensor: Tensor
    is_stored: bool
    """The values are those that the tensor holds. Otherwise they are real values."""
    notes: tuple[str, ...] = ()
    decode: Callable[[Array], Array] = lambda frame: frame
    """Applied to each frame of `values` first, as when pixels are scaled."""

    def __len__(self) -> int:
        return frames_in(self.values, self.tensor)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Each frame as the tensor stores it, and as real values."""
        size = self.tensor.size
        pieces = self.values.pieces(size) if size else itertools.repeat(np.empty(0), len(self))
        for piece in pieces:
            frame = self.decode(piece.reshape(self.tensor.shape))
            if self.is_stored:
                with np.errstate(over="ignore"):
                    stored = frame.astype(self.tensor.dtype.numpy)
                yield stored, to_real(stored, self.tensor)
            else:
                yield to_stored(frame, self.tensor), frame


def frames_in(values: Values, tensor: Tensor) -> int:
    """Refuses what is neither a frame of the tensor nor a stack of them. Axes of size 1 do not matter."""
    if values.dtype.kind not in ("biufc" if tensor.dtype.numpy.kind == "c" else "biuf"):
        raise UsageError(f"{values.name} holds {values.dtype.name}, and the model needs {tensor.dtype}.")
    if not tensor.size:
        return values.shape[0] if values.shape else 1
    sizes, one_frame = without_ones(values.shape), (without_ones(tensor.shape), (tensor.size,))
    if not values.size or sizes not in one_frame and sizes[1:] not in one_frame:
        raise UsageError(
            f"{values.name} has the shape {list(values.shape)}, and the model needs {list(tensor.shape)}, "
            "or several such frames along a first axis."
        )
    return values.size // tensor.size


def in_tensor_layout(values: Values, tensor: Tensor) -> Values:
    """Under --channels-last, frames may still have the shape that the model's file gives the tensor."""
    sizes, in_file = without_ones(values.shape), without_ones(tensor.file_shape)
    if in_file == without_ones(tensor.shape) or in_file not in (sizes, sizes[1:]) or not values.size:
        return values
    frames = (piece.reshape(1, *tensor.file_shape) for piece in values.pieces(tensor.size))
    return spooled(values.name, map(tensor.from_file_layout, frames))


def feed_of(values: Values, tensor: Tensor, meaning: str | None, *, is_text: bool = False) -> Feed:
    """`meaning` is `real` or `stored` if the user has said which. Text has no type that could tell."""
    values = in_tensor_layout(values, tensor)
    frames_in(values, tensor)
    name, dtype = values.name, tensor.dtype.numpy

    def stored(*notes: str) -> Feed:
        return Feed(values, tensor, True, notes)

    if dtype.kind in "fc" or values.dtype == dtype and not (meaning == "real" and is_quantised(tensor)):
        return stored()
    low, high, is_whole = _extent(values, tensor)
    least, most = (0, 1) if dtype.kind == "b" else tensor.dtype.limits
    fits = is_whole and least <= low and high <= most
    misfit = f"{name} holds values from {low:g} to {high:g}, not all {tensor.dtype}."
    if meaning == "stored" or not is_quantised(tensor):
        if not fits:
            raise UsageError(misfit)
        return stored()
    if meaning is None and (is_text or values.dtype.kind != "f"):
        if fits:
            why = f"{name} holds only whole numbers that fit {tensor.dtype}"
            return stored(f"{why}, so they count as quantised. If they are not, give --values real.")
        first, last = real_range(tensor)
        if not is_text and not (first - tensor.scale <= low and high <= last + tensor.scale):
            raise UsageError(f"{misfit} If they are real values that are to be quantised, give --values real.")
    clipped = sum(int((to_steps(block, tensor) != to_stored(block, tensor)).sum()) for block in values.blocks())
    note = f"{name} holds real values, which were quantised to {tensor.dtype}"
    note += f", and {clipped:,} of them clipped." if clipped else "."
    return Feed(values, tensor, False, (note,))


def _extent(values: Values, tensor: Tensor) -> tuple[float, float, bool]:
    """The least and the greatest, and whether all are whole numbers."""
    ends, is_whole = [], True
    for block in values.blocks():
        if not np.isfinite(block).all():
            raise UsageError(f"{values.name} holds NaN or infinity, which {tensor.dtype} cannot.")
        ends += [block.min().item(), block.max().item()]
        is_whole = is_whole and (block.dtype.kind != "f" or bool((block == np.floor(block)).all()))
    return min(ends, default=0), max(ends, default=0), is_whole
