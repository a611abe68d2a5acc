"""The window and the int16 FFT of an audio front end, with two samples or one complex number in each word."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write, table
from mcucc.kernels import offers
from mcucc.kernels.common.signals import RealFft, Windowing, twiddle_order
from mcucc.kernels.common.steps import Params
from mcucc.targets.target import Isa, Target


@offers(Isa.DSP, Windowing)
def window(layer: Windowing, target: Target) -> Step | None:
    if layer.weights.size % 2 or layer.shift == 0:
        return None
    frames = layer.input.size // layer.weights.size
    return Step(
        Kernel("dsp/signal/window", str(layer.shift), {"shift": layer.shift}, stack=64),
        None,
        (Read(layer.input, lead=0), Read(layer.weights), Write(layer.output), layer.weights.size // 2, frames),
        cycles=CALL_CYCLES + 5 * layer.input.size,  # A pair takes 3 to load, 5 to compute and 2 to store and loop.
    )


@offers(Isa.DSP, RealFft)
def real_fft(layer: RealFft, target: Target) -> Step | None:
    points, samples = layer.points, layer.input.shape[-1]
    stages, is_odd = divmod(points.bit_length() - 2, 2)
    radix = 4 if is_odd else 2
    fits = points >= 8 and points & (points - 1) == 0 and samples % 2 == 0 and samples // 2 >= points // radix
    if layer.input.dtype is not DType.INT16 or not fits:
        return None
    angles = np.concatenate([twiddle_order(points, radix << 2 * stage) for stage in range(stages)])
    params: Params = {
        "points": points,
        "pairs": samples // 2,
        "places": table(layer.places[: points // radix], "places", "Where each butterfly of the first stage goes."),
        "twiddles": _words(layer.twiddles[angles], "twiddles", "three for each butterfly of a group, stage by stage"),
        "turns": _words(layer.turns[1:], "turns", "which part the spectra of the even and the odd samples"),
    }
    signals = layer.input.size // samples
    # A butterfly of the first stage takes 44 cycles, and a later one 50. Parting a pair of bins takes 29.
    cycles = signals * (200 + points * (11 + 50 * stages // 4) + 29 * points // 2)
    kernel = Kernel(
        "dsp/signal/rfft", str(2 * points), {"radix": radix, "stages": stages}, stack=160, code_bytes=700 + 260 * stages
    )
    return Step(kernel, params, (Read(layer.input), Write(layer.output), signals), cycles)


def _words(pairs: Array, name: str, meaning: str) -> Array:
    return table(np.ascontiguousarray(pairs, "<i2").view("<u4").ravel(), name, f"Cosine and sine in Q15, {meaning}.")
