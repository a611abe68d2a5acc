"""Fourier transforms of real signals: RFFT2D, and the Signal library's pair, with the bits of its KISS FFT."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from mcucc import kernels
from mcucc.ir import Array, DType, Node, Shape
from mcucc.ir.step import Binding, Field, Kernel, Read, Scratch, Step, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.signals import RealFft
from mcucc.ops.core.operands import require_types, require_vector, whole_option
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target
from mcucc.util.errors import require

MAX_LENGTH = 1 << 16
LARGEST_BUTTERFLY = 5
SIGNAL_TYPES = (DType.INT16, DType.INT32, DType.FLOAT32)
STACKS = {DType.INT16: 320, DType.INT32: 736, DType.FLOAT32: 416}


def radices(points: int) -> list[int]:
    """Returns the factors in the order in which the signal is split. The stages run in the reverse order."""
    factors, rest = [], points
    for radix in (4, 2, *range(3, math.isqrt(points) + 1, 2)):
        while rest % radix == 0:
            factors.append(radix)
            rest //= radix
    return factors + [rest] * (rest > 1)


def general_radix(points: int) -> int:
    """Returns the largest radix that has no butterfly of its own, or 0. The kernel needs room for that many points."""
    return max((radix for radix in radices(points) if radix > LARGEST_BUTTERFLY), default=0)


def spare_points(count: int, dtype: DType) -> Scratch | None:
    return Scratch(2 * count * dtype.itemsize) if count else None


def unit_circle(angles: Array, dtype: DType) -> Array:
    points = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.asarray(points if dtype is DType.FLOAT32 else np.floor(0.5 + dtype.limits[1] * points), dtype.numpy)


@lru_cache(maxsize=16)
def complex_plan(points: int, dtype: DType, sign: int) -> Mapping[str, Field]:
    """`sign` is that of the exponent: -1 for a forward transform."""
    factors = radices(points)
    order = np.arange(points).reshape(factors[::-1]).transpose().ravel()
    used = points if general_radix(points) else points - points // max(factors, default=1) + 1
    return {
        "points": points,
        "inverse": sign > 0,
        "radices": np.array(factors[::-1] + [0], np.uint16),
        "places": np.argsort(order).astype(np.uint16),
        "twiddles": unit_circle(sign * 2 * math.pi * np.arange(used) / points, dtype),
    }


@lru_cache(maxsize=16)
def real_plan(length: int, dtype: DType, sign: int) -> Mapping[str, Any]:
    """A real signal is transformed as half as many complex points, whose spectrum `turns` then takes apart."""
    points = length // 2
    turns = unit_circle(sign * math.pi * (np.arange(points // 2 + 1) / points + 0.5), dtype)
    return {"fft": complex_plan(points, dtype, sign), "turns": turns}


def complex_kernel(dtype: DType, *lengths: int) -> Kernel:
    """Its stack allowance includes the kernels that call it."""
    variant, mixed = suffix(dtype), any(length & (length - 1) for length in lengths)
    if dtype is DType.FLOAT32:
        numbers = Kernel("portable/signal/fft_float")
    else:
        bits = 8 * dtype.itemsize
        numbers = Kernel("portable/signal/fft_fixed", variant, {"bits": bits, "wide": 2 * bits})
    general = any(map(general_radix, lengths))
    bindings: dict[str, Binding] = {"T": c_type(dtype), "number": numbers, "mixed": int(mixed), "general": int(general)}
    return Kernel("portable/signal/fft", variant + ("_any" if general else "_mixed" * mixed), bindings, STACKS[dtype])


def real_kernel(source: str, fft: Kernel, variant: str = "", **bindings: Kernel) -> Kernel:
    return Kernel(
        f"portable/signal/{source}", fft.variant + variant, {**fft.bindings, "fft": fft, **bindings}, fft.stack
    )


def cycles(values: int, *lengths: int) -> int:
    """Each value takes about 12 cycles for each halving of the signal, and 8 for each leg of a general butterfly."""
    legs = sum(radix for length in lengths for radix in radices(length) if radix > LARGEST_BUTTERFLY)
    return values * (12 * math.prod(lengths).bit_length() + 8 * legs)


def rfft2d_shape(node: Node) -> Shape:
    require_types(node, (None, DType.INT32), (DType.COMPLEX64,))
    source, lengths = node.inputs
    require(source.rank >= 2 and source.size, f"its input is {source}, and needs two axes that are not empty")
    require_vector(lengths, "fft_length", 2)
    height, width = map(int, lengths.value)
    for length in (height, width):
        require(1 <= length <= MAX_LENGTH, f"it has the length {length}, which must be 1 to {MAX_LENGTH}")
    return (*source.shape[:-2], height, width // 2 + 1)


def lower_rfft2d(node: Node, target: Target) -> Iterator[Step]:
    source, output = node.inputs[0], node.output
    height, width = map(int, node.inputs[1].value)
    fft = complex_kernel(DType.FLOAT32, height, width)
    rows: Mapping[str, Field]
    if width % 2:
        kernel = real_kernel("rfft2d", fft, "_odd", rfft=real_kernel("rfft_odd", fft))
        rows, row_points = {"fft": complex_plan(width, DType.FLOAT32, -1)}, width + general_radix(width)
    else:
        kernel = real_kernel("rfft2d", fft, rfft=real_kernel("rfft", fft))
        rows, row_points = real_plan(width, DType.FLOAT32, -1), general_radix(width)
    spare = spare_points(max(row_points, height + general_radix(height)), DType.FLOAT32)
    yield Step(
        replace(kernel, stack=2 * fft.stack),  # At -Og, each of its two transforms gets stack slots of its own.
        {
            "rows": {**rows, "samples": source.shape[-1]},
            "columns": complex_plan(height, DType.FLOAT32, -1),
            "input_height": source.shape[-2],
            "bins": output.shape[-1],
        },
        (Read(source), Write(output), spare, math.prod(source.shape[:-2])),
        cycles(2 * output.size * (1 + width % 2), height, width),
    )


def signal_shape(node: Node) -> Shape:
    source, length = node.inputs[0], whole_option(node, "fft_length")
    require(
        length % 2 == 0 and 2 <= length <= MAX_LENGTH, f"its length is {length}; it must be even, 2 to {MAX_LENGTH}"
    )
    require(source.rank and source.size, f"its input is {source}, and needs an axis of samples")
    if node.op == "SignalIrfft":
        require(source.shape[-1] == length + 2, f"its input is {source}, and its last axis must be {length + 2}")
        return (*source.shape[:-1], length)
    require(source.shape[-1] <= length, f"its input is {source}, which is longer than the fft_length of {length}")
    return (*source.shape[:-1], length + 2)


def lower_signal(node: Node, target: Target) -> Iterator[Step]:
    source, output, length = node.inputs[0], node.output, whole_option(node, "fft_length")
    fft = complex_kernel(source.dtype, length)
    if node.op == "SignalIrfft":
        kernel, params = real_kernel("irfft", fft), real_plan(length, source.dtype, 1)
    else:
        kernel, params = real_kernel("rfft", fft), {**real_plan(length, source.dtype, -1), "samples": source.shape[-1]}
        tables = params["fft"]["places"], params["fft"]["twiddles"], params["turns"]
        if step := kernels.tuned(RealFft(source, output, length // 2, *tables), target):
            yield step
            return
    arguments = (
        Read(source),
        Write(output),
        spare_points(general_radix(length), source.dtype),
        math.prod(source.shape[:-1]),
    )
    yield Step(kernel, params, arguments, cycles(output.size, length))


LENGTHS = "Lengths that are products of 2, 3 and 5 are the fastest"
register(
    Operator(
        name="RFFT2D",
        types=(DType.FLOAT32,),
        inputs=2,
        constants=(1,),
        keeps_type=False,
        note=LENGTHS,
        shape=rfft2d_shape,
        lower=lower_rfft2d,
    ),
    *(
        Operator(name=name, is_custom=True, types=SIGNAL_TYPES, note=LENGTHS, shape=signal_shape, lower=lower_signal)
        for name in ("SignalRfft", "SignalIrfft")
    ),
)
