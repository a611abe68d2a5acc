"""Spectrograms, log-mel bands and MFCCs, as librosa, torchaudio and tf.signal define them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array, DType, Tensor, like
from mcucc.ir.options import ActivationOptions, CustomOptions, ReductionOptions
from mcucc.ops.audio.band_log import BandLogOptions
from mcucc.ops.audio.spectrogram import SpectrogramOptions, has_fast_spectrogram
from mcucc.sensors.audio.pipeline import Pipeline, floats
from mcucc.sensors.audio.recipe import FloatRecipe

Stage: TypeAlias = Callable[[Tensor], Tensor]
FULL_SCALE = 32768
WINDOW_MEANS = {"hann": 0.5, "hamming": 0.54, "rectangular": 1.0}


def float_stages(
    pipe: Pipeline, recipe: FloatRecipe, fed: Tensor, peaks: Tensor | None
) -> tuple[list[Stage], list[Stage]]:
    """Returns the stages that each frame takes once, and those that need the model's whole window of frames.

    `peaks` are the greatest samples of the window's hops, if the recipe normalises.
    """
    stages: list[Stage] = [partial(_bands, pipe, recipe)]
    ends = []
    if peaks:
        ends.append(len(stages))
        stages.append(partial(_normalized, pipe, recipe, peaks))
    if recipe.log != "none":
        stages.append(partial(_logarithm, pipe, recipe))
    if recipe.log == "decibels" and (recipe.top_db or recipe.reference == "max"):
        ends.append(len(stages))
        stages.append(partial(_below_greatest, pipe, recipe))
    stages.append(partial(_finished, pipe, recipe, fed))
    end = min(ends, default=len(stages))
    return stages[:end], stages[end:]


def _bands(pipe: Pipeline, recipe: FloatRecipe, frame: Tensor) -> Tensor:
    if recipe.features == "spectrogram":
        return _spectrum(pipe, recipe, frame, recipe.width)
    weights = _mel_weights(recipe)
    bins = int(np.flatnonzero(weights.any(axis=0)).max(initial=0)) + 1
    spectrum = _spectrum(pipe, recipe, frame, bins)
    return _weighted(pipe, spectrum, weights[:, : spectrum.size])


def _spectrum(pipe: Pipeline, recipe: FloatRecipe, frame: Tensor, bins: int) -> Tensor:
    """At least the first `bins`."""
    window, length = (_window(recipe) * recipe.gain / FULL_SCALE).astype(np.float32), recipe.fft_length
    if has_fast_spectrogram(length):
        options = SpectrogramOptions(length=length, power=recipe.power)
        return pipe.add("SPECTROGRAM", [frame, window], floats(1, bins), options)
    bins = length // 2 + 1
    samples = pipe.combined("MUL", pipe.add("CAST", [frame], floats(frame.size)), window)
    spectrum = pipe.add("SignalRfft", [samples], floats(2 * bins), CustomOptions(fields={"fft_length": length}))
    squares = pipe.reshaped(pipe.combined("MUL", spectrum, spectrum), (1, bins, 2))
    powers = pipe.add("SUM", [squares, np.array([2], np.int32)], floats(1, bins), ReductionOptions())
    return powers if recipe.power == 2 else pipe.add("SQRT", [powers], like(powers))


def _normalized(pipe: Pipeline, recipe: FloatRecipe, peaks: Tensor, values: Tensor) -> Tensor:
    """Dividing the samples by their peak would divide the bands by its power. Silence counts as one step high."""
    peak = pipe.combined("MAXIMUM", pipe.greatest(peaks), 1)
    gain = pipe.add("DIV", [np.array(FULL_SCALE, np.float32), peak], like(peak), ActivationOptions())
    return pipe.combined("MUL", values, gain if recipe.power == 1 else pipe.combined("MUL", gain, gain))


def _logarithm(pipe: Pipeline, recipe: FloatRecipe, values: Tensor) -> Tensor:
    """Always the natural one. `_finished` turns it into decibels."""
    options = BandLogOptions(offset=float(recipe.log_offset), least=float(recipe.log_floor))
    return pipe.add("BAND_LOG", [values], like(values), options)


def _below_greatest(pipe: Pipeline, recipe: FloatRecipe, logs: Tensor) -> Tensor:
    greatest = pipe.greatest(logs)
    if recipe.top_db:
        logs = pipe.combined("MAXIMUM", logs, pipe.combined("SUB", greatest, recipe.top_db / _log_unit(recipe)))
    return pipe.combined("SUB", logs, greatest) if recipe.reference == "max" else logs


def _finished(pipe: Pipeline, recipe: FloatRecipe, fed: Tensor, values: Tensor) -> Tensor:
    factor = _log_unit(recipe) / recipe.deviation
    if recipe.features == "mfcc":
        values = _weighted(pipe, values, factor * _cosines(recipe))
    elif factor != 1:
        values = pipe.combined("MUL", values, factor)
    if recipe.mean:
        values = pipe.combined("SUB", values, recipe.mean / recipe.deviation)
    return values if fed.dtype is DType.FLOAT32 else pipe.add("QUANTIZE", [values], like(fed, values.shape))


def _weighted(pipe: Pipeline, values: Tensor, weights: Array) -> Tensor:
    return pipe.add("WEIGHTED_SUMS", [values, weights.astype(np.float32)], floats(values.shape[0], len(weights)))


def _log_unit(recipe: FloatRecipe) -> float:
    return 20 / recipe.power / math.log(10) if recipe.log == "decibels" else 1


def _window(recipe: FloatRecipe) -> Array:
    """A periodic window, except that tf.signal makes one of an odd length symmetric."""
    length, mean = recipe.frame_length, WINDOW_MEANS[recipe.window]
    period = max(length - length % 2, 1) if recipe.convention == "tf.signal" else length
    window = mean - (1 - mean) * np.cos(2 * np.pi * np.arange(length) / period)
    spare = recipe.span - length
    return np.pad(window, (spare // 2, spare - spare // 2))


def _mel_weights(recipe: FloatRecipe) -> Array:
    """A triangle for each band. tf.signal's sides are straight in mels, and the others' in hertz."""
    ends = _to_mels(np.array([recipe.low_hz, recipe.high_hz]), recipe.mel_scale)
    mel_edges = np.linspace(ends[0], ends[1], recipe.bands + 2)
    hertz_edges = _to_hertz(mel_edges, recipe.mel_scale)
    hertz = np.linspace(0, recipe.sample_rate / 2, recipe.fft_length // 2 + 1)
    is_in_mels = recipe.convention == "tf.signal"
    places, edges = (_to_mels(hertz, recipe.mel_scale), mel_edges) if is_in_mels else (hertz, hertz_edges)
    weights = np.stack([np.interp(places, edges[band : band + 3], [0, 1, 0]) for band in range(recipe.bands)])
    return weights * (2 / (hertz_edges[2:] - hertz_edges[:-2]))[:, None] if recipe.mel_norm == "slaney" else weights


def _to_mels(hertz: Array, scale: str) -> Array:
    """Slaney's scale has 15 even steps up to 1 kHz, and 27 more for each factor of 6.4."""
    if scale == "htk":
        return np.asarray(1127 * np.log1p(hertz / 700))
    return np.asarray(15 * np.minimum(hertz / 1000, 1) + 27 * np.log(np.maximum(hertz / 1000, 1)) / np.log(6.4))


def _to_hertz(mels: Array, scale: str) -> Array:
    if scale == "htk":
        return np.asarray(700 * np.expm1(mels / 1127))
    return np.asarray(1000 * np.minimum(mels / 15, 1) * 6.4 ** (np.maximum(mels - 15, 0) / 27))


def _cosines(recipe: FloatRecipe) -> Array:
    """The orthonormal DCT-II, except that tf.signal's first coefficient is larger by the root of 2."""
    angles = np.outer(np.arange(recipe.coefficients), np.arange(recipe.bands) + 0.5) * np.pi / recipe.bands
    cosines = np.cos(angles) * math.sqrt(2 / recipe.bands)
    cosines[0] /= 1 if recipe.convention == "tf.signal" else math.sqrt(2)
    return np.asarray(cosines)
