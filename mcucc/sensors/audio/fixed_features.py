"""The fixed-point features of TensorFlow Lite Micro: mel bands with noise reduction, gain control and a logarithm."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mcucc.formats.data.scaling import real_range, to_stored
from mcucc.ir import Array, DType, Tensor, like
from mcucc.ir.options import CustomOptions, GatherOptions
from mcucc.sensors.audio.pipeline import Pipeline
from mcucc.sensors.audio.recipe import FixedRecipe

WEIGHT_BITS, NOISE_BITS, SMOOTHING_BITS, GAIN_BITS, SNR_BITS = 12, 14, 10, 21, 12
LOG_SCALE = 64
LOG_LEVELS = math.ceil(LOG_SCALE * math.log(2**32)) + 1
FEATURE_UNIT = 10 / 256
"""The real value of one step of the logarithm, with which these models are trained."""
USUAL_RANGE = 26


def fixed_features(pipe: Pipeline, frame: Tensor, recipe: FixedRecipe, fed: Tensor) -> Tensor:
    """One frame's features, in the type and scale of the model's input `fed`."""

    def signal(op: str, inputs: list[Tensor | Array], dtype: DType, size: int, **options: int) -> Tensor:
        return pipe.add(f"Signal{op}", inputs, Tensor(op, dtype, (size,)), CustomOptions(fields=options))

    def second_output(tensor: Tensor) -> Tensor:
        pipe.nodes[-1].outputs.append(tensor)
        return tensor

    length, bands, tables = recipe.fft_length, recipe.bands, _filter_bank(recipe)
    lost_bits = length.bit_length() - 1 - WEIGHT_BITS // 2  # The FFT divides by its length, and the weights gain.
    start, end = int(tables[2][0]), int(tables[2][-1] + tables[4][-1])
    values = signal("Window", [frame, _window(recipe)], DType.INT16, frame.size, shift=WEIGHT_BITS)
    values = signal("FftAutoScale", [values], DType.INT16, frame.size, skips_least=recipe.convention == "microfrontend")
    shift = second_output(Tensor("shift", DType.INT32, ()))
    values = signal("Rfft", [values], DType.INT16, length + 2, fft_length=length)
    values = signal("Energy", [values], DType.UINT32, length // 2 + 1, start_index=start, end_index=end)
    values = signal("FilterBank", [values, *tables], DType.UINT64, bands, num_channels=bands)
    values = signal("FilterBankSquareRoot", [values, shift], DType.UINT32, bands)
    values = signal("FilterBankSpectralSubtraction", [values], DType.UINT32, bands, **_noise_options(recipe))
    noise = second_output(like(values))
    if recipe.pcan:
        inputs: list[Tensor | Array] = [values, noise, _gain_table(recipe, SMOOTHING_BITS - lost_bits)]
        values = signal("PCAN", inputs, DType.UINT32, bands, snr_shift=GAIN_BITS - lost_bits - SNR_BITS)
    values = signal(
        "FilterBankLog", [values], DType.INT16, bands, input_correction_bits=lost_bits, output_scale=LOG_SCALE
    )
    levels = _levels(recipe, fed)
    places = pipe.combined(
        "MINIMUM", pipe.add("CAST", [values], Tensor("level", DType.INT32, (bands,))), len(levels) - 1
    )
    table = Tensor("levels", fed.dtype, levels.shape, quantization=fed.quantization, data=levels)
    return pipe.add("GATHER", [table, places], like(fed, (bands,)), GatherOptions())


def _precision(recipe: FixedRecipe) -> type[np.floating[Any]]:
    """That of the library's cosines and logarithms, when it makes its tables."""
    return np.float32 if recipe.convention == "microfrontend" else np.float64


def _window(recipe: FixedRecipe) -> Array:
    real = _precision(recipe)
    angles = real(2 * np.pi / recipe.frame_length) * (np.arange(recipe.frame_length) + 0.5).astype(real)
    hann = 0.5 - 0.5 * np.cos(angles.astype(np.float64)).astype(real)
    return np.asarray(np.floor(hann * (1 << WEIGHT_BITS) + 0.5), np.int16)


def _filter_bank(recipe: FixedRecipe) -> list[Array]:
    """The operands of SignalFilterBank. The libraries work them out in float32, which decides some last bits."""
    real = _precision(recipe)

    def mel(hertz: Array | float) -> Array:
        ratio = np.asarray(np.asarray(hertz, real) / 700, np.float64)
        return np.asarray(1127 * np.log1p(ratio).astype(real), np.float32)

    bin_hz, low = recipe.sample_rate / recipe.fft_length, mel(recipe.low_hz)
    spacing = (mel(recipe.high_hz) - low) / np.float32(recipe.bands + 1)
    edges = low + spacing * np.arange(recipe.bands + 2, dtype=np.float32)
    mels = mel(bin_hz * np.arange(recipe.fft_length // 2 + 1))
    first = min(int(1.5 + recipe.low_hz / bin_hz), len(mels) - 1)
    stops = np.maximum(np.searchsorted(mels, edges[1:], "right"), first)
    starts = np.insert(stops[:-1], 0, first)
    band = np.repeat(np.arange(recipe.bands + 1), stops - starts)
    falling = (edges[band + 1] - mels[first : stops[-1]]) / (edges[band + 1] - edges[band])
    rounding = 0.5 if recipe.convention == "microfrontend" else 0
    weights = [np.append(np.floor(each * (1 << WEIGHT_BITS) + rounding), 0) for each in (falling, 1 - falling)]
    return [each.astype(np.int16) for each in (*weights, starts, starts - first, stops - starts)]


def _noise_options(recipe: FixedRecipe) -> dict[str, int]:
    one = 1 << NOISE_BITS
    even, odd = int(recipe.even_smoothing * one), int(recipe.odd_smoothing * one)
    return {
        "num_channels": recipe.bands,
        "smoothing": even,
        "one_minus_smoothing": one - even,
        "alternate_smoothing": odd,
        "alternate_one_minus_smoothing": one - odd,
        "min_signal_remaining": int(recipe.min_signal_remaining * one),
        "smoothing_bits": SMOOTHING_BITS,
        "spectral_subtraction_bits": NOISE_BITS,
        "clamping": 0,
    }


def _gain_table(recipe: FixedRecipe, noise_bits: int) -> Array:
    """The gains at a noise of 0 and 1, and then a parabola through three points of each octave."""

    def gain(noise: int) -> int:
        exact = (1 << GAIN_BITS) * (noise / 2**noise_bits + recipe.pcan_offset) ** -recipe.pcan_strength
        return min(int(exact + 0.5), DType.INT16.limits[1])

    values = [gain(0), gain(1)]
    for octave in range(1, 32):
        start, middle, end = gain(1 << octave), gain(3 << (octave - 1)), gain(2 << octave)
        slope = 4 * (middle - start) - (end - start)
        values += [start, slope, end - start - slope, 0]
    return np.array(values[:-1]).astype(np.int16)


def _levels(recipe: FixedRecipe, fed: Tensor) -> Array:
    """What the model gets for each value of the logarithm, up to that at which its input saturates."""
    logs = np.arange(LOG_LEVELS)
    levels = to_stored(logs * FEATURE_UNIT, fed)
    is_usual = fed.dtype.itemsize == 1 and np.allclose(real_range(fed), (0, USUAL_RANGE), rtol=0.02)
    if recipe.convention == "tflm" and is_usual:  # TFLM takes the range to be exactly that, in 256 steps.
        whole = round(USUAL_RANGE / FEATURE_UNIT)
        levels = (np.minimum((256 * logs + whole // 2) // whole, 255) + fed.zero_point).astype(fed.dtype.numpy)
    return levels[: int(np.argmax(levels)) + 1]
