"""Fourier transforms. The last axis holds the real and the imaginary part, or only the first."""

from __future__ import annotations

import numpy as np

from mcucc.formats.onnx.builder import Builder, axis_of, constant
from mcucc.formats.onnx.table import reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.ir import DType, Tensor
from mcucc.util.errors import require


def _of_real(b: Builder, rows: Tensor, length: int, *, is_onesided: bool) -> list[Tensor]:
    """The two parts of each row's spectrum."""
    spectrum = b.op("RFFT2D", b.reshape(rows, (-1, 1, rows.shape[-1])), (1, length), dtype=DType.COMPLEX64)
    parts = [b.reshape(b.op(op, spectrum, dtype=DType.FLOAT32), (*rows.shape[:-1], -1)) for op in ("REAL", "IMAG")]
    return parts if is_onesided else _mirrored(b, parts, length)


def _mirrored(b: Builder, parts: list[Tensor], length: int) -> list[Tensor]:
    """The upper half of a real signal's spectrum is the conjugate of the lower."""
    bins = np.arange(length)
    real, imaginary = (b.gather(part, np.minimum(bins, length - bins), part.rank - 1) for part in parts)
    return [real, b.mul(imaginary, np.where(bins > length // 2, -1, 1))]


def _transformed(b: Builder, parts: list[Tensor], length: int, *, is_onesided: bool) -> list[Tensor]:
    first, *others = (_of_real(b, part, length, is_onesided=is_onesided) for part in parts)
    return [b.sub(first[0], others[0][1]), b.add(first[1], others[0][0])] if others else first


def _parts(b: Builder, x: Tensor) -> list[Tensor]:
    require(x.rank > 1 and x.shape[-1] in (1, 2) and x.size, f"its input {x} must end in an axis of 1 or 2")
    return [b.item(x, x.rank - 1, index) for index in range(x.shape[-1])]


@reads("DFT")
def fourier_transform(
    b: Builder, x: Tensor, dft_length: int = 0, axis: int | None = None, *, inverse: int = 0, onesided: int = 0
) -> Tensor:
    axis = axis_of(axis if axis is not None else 1 if b.opset < 20 else -2, x.rank)
    parts = [b.move_axis(part, axis, -1) for part in _parts(b, x)]
    length = dft_length or (2 * (x.shape[axis] - 1) if inverse and onesided else x.shape[axis])
    require_room((length,))
    if inverse and onesided:
        margins = [*[(0, 0)] * (x.rank - 2), (0, length // 2 + 1 - x.shape[axis])]
        parts = _mirrored(b, [b.pad(part, margins) for part in parts], length)
    if not inverse:
        parts = _transformed(b, parts, length, is_onesided=bool(onesided))
    else:  # It is the conjugate of the conjugate's transform.
        conjugate = [parts[0], *(b.apply("NEG", part) for part in parts[1:])]
        real, imaginary = _transformed(b, conjugate, length, is_onesided=False)
        parts = [b.div(real, length)] if onesided else [b.div(real, length), b.div(imaginary, -length)]
    return b.stack([b.move_axis(part, -1, axis) for part in parts], -1)


@reads("STFT")
def short_time_fourier_transform(
    b: Builder, x: Tensor, frame_step: int, window: Tensor | None = None, frame_length: int = 0, *, onesided: int = 1
) -> Tensor:
    length = frame_length or (window.size if window else x.shape[1])
    require(0 < length <= x.shape[1] and frame_step > 0, f"frames of {length}, every {frame_step}, do not fit {x}")
    count = (x.shape[1] - length) // frame_step + 1
    require_room((count, length))
    taps = np.arange(count)[:, None] * frame_step + np.arange(length)
    # PyTorch leaves the last axis off a real signal.
    frames = [b.gather(part, taps, 1) for part in ([x] if x.rank == 2 else _parts(b, x))]
    frames = [b.mul(each, window) if window else each for each in frames]
    return b.stack(_transformed(b, frames, length, is_onesided=bool(onesided)), -1)


@reads("MelWeightMatrix")
def mel_weights(
    b: Builder,
    bands: int,
    dft_length: int,
    sample_rate: int,
    lowest: float,
    highest: float,
    *,
    output_datatype: int = 1,
) -> Tensor:
    """Triangles, whose corners are at whole bins."""
    require_room((dft_length // 2 + 1, bands + 2))
    low, high = 2595 * np.log10(1 + np.array([lowest, highest]) / 700)
    hertz = 700 * (10 ** ((low + np.arange(bands + 2) * (high - low) / (bands + 2)) / 2595) - 1)
    corners, bins = (dft_length + 1) * hertz // sample_rate, np.arange(dft_length // 2 + 1)[:, None]
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    slopes = np.where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak))
    return constant(np.where(bins == peak, 1, np.where((left < bins) & (bins < right), slopes, 0)))
