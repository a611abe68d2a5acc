"""The operators of TFLM's Signal library that turn a frame of samples into log-mel features, but for the FFT."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mcucc import kernels
from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.step import Field, Kernel, Read, Step, Update, Write
from mcucc.kernels.common.c_types import suffix
from mcucc.kernels.common.signals import Windowing
from mcucc.ops.core.operands import require_types, require_vector, whole_option
from mcucc.ops.core.operator import Operator, register, same_shape
from mcucc.targets.target import Target
from mcucc.util.errors import require

S16, S32, U32, U64 = DType.INT16, DType.INT32, DType.UINT32, DType.UINT64
PCAN_TABLE_SIZE = 125
LOG_SEGMENTS = 128


def kernel(name: str, variant: str = "", **bindings: int) -> Kernel:
    return Kernel(f"portable/signal/signal_{name}", variant, bindings, stack=128)


def window_shape(node: Node) -> Shape:
    source, weights = node.inputs
    require_vector(weights, "its window")
    require(source.size % weights.size == 0, f"{source} is no whole number of windows of {weights.size}")
    return source.shape


def lower_window(node: Node, target: Target) -> Iterator[Step]:
    source, weights = node.inputs
    params = {"size": weights.size, "shift": whole_option(node, "shift", 0, 31)}
    arguments = (Read(source, lead=0), Read(weights), Write(node.output), source.size // weights.size)
    tuned = kernels.tuned(Windowing(source, weights, node.output, params["shift"]), target)
    yield tuned or Step(kernel("window"), params, arguments, cycles=12 * source.size)


def lower_auto_scale(node: Node, target: Target) -> Iterator[Step]:
    source, skips = node.inputs[0], whole_option(node, "skips_least", 0, 1, default=0)
    scaler = kernel("auto_scale", "skipping" * skips, skips_least=skips)
    yield Step(scaler, None, (Read(source), *map(Write, node.outputs), source.size), 7 * source.size)


def lower_energy(node: Node, target: Target) -> Iterator[Step]:
    bins = node.output.size
    params = {"bins": bins, **{key: whole_option(node, f"{key}_index", 0, bins) for key in ("start", "end")}}
    yield Step(kernel("energy"), params, (Read(node.inputs[0], lead=0), Write(node.output)), cycles=8 * bins)


def bands(node: Node) -> Array:
    """The first bin, first weight and width of each band. Weights of 0 that pad a band past the spectrum are cut."""
    source, weights, unweights = node.inputs[:3]
    for index, tensor in enumerate(node.inputs[3:], 3):
        require_vector(tensor, f"input {index}", whole_option(node, "num_channels", 1) + 1)
    require_vector(weights, "input 1")
    require_vector(unweights, "input 2", weights.size)
    bins, starts, widths = (tensor.value.astype(np.int32) for tensor in node.inputs[3:])
    inside = min(bins.min(), starts.min(), widths.min()) >= 0 and (starts + widths).max() <= weights.size
    require(inside, f"its bands reach outside its {weights.size} weights")
    kept = np.clip(source.size - bins, 0, widths)
    used = np.cumsum(np.insert((weights.value | unweights.value) != 0, 0, False))
    require(np.all(used[starts + widths] == used[starts + kept]), f"its bands reach outside its {source.size} bins")
    return np.stack([bins, starts, kept], axis=1).astype(np.int16)


def lower_filter_bank(node: Node, target: Target) -> Iterator[Step]:
    """The weights of 0 with which a file aligns each band are left out."""
    pairs, places, kept = np.stack([node.inputs[1].value, node.inputs[2].value], axis=1), [], []
    for first_bin, start, width in bands(node).tolist():
        used = np.flatnonzero(pairs[start : start + width].any(axis=1))
        first, end = (used[0], used[-1] + 1) if len(used) else (0, 0)
        places.append((first_bin + first if len(used) else 0, end - first))
        kept.append(pairs[start + first : start + end])
    weights = np.concatenate([*kept, np.zeros((1, 2), np.int16)])  # C has no empty array
    weights = weights if weights.min() < 0 else weights.astype(np.uint16)  # whose 64-bit products are the faster
    variant = suffix(DType.of(weights.dtype))
    yield Step(
        Kernel("portable/signal/signal_filter_bank", variant, {"Weight": f"{weights.dtype}_t"}, stack=128),
        {"channels": node.output.size, "bands": np.array(places, np.int16), "weights": weights},
        (Read(node.inputs[0]), Write(node.output)),
        cycles=11 * len(weights) + 22 * len(places),
        macs=weights.size - 2,
    )


def square_root_shape(node: Node) -> Shape:
    require(node.inputs[1].size == 1, f"its shift is {node.inputs[1]}, and must be one value")
    return node.inputs[0].shape


def lower_square_root(node: Node, target: Target) -> Iterator[Step]:
    source, shift = node.inputs
    arguments = (Read(source, lead=0), Read(shift), Write(node.output), source.size)
    yield Step(kernel("square_root"), None, arguments, cycles=90 * source.size)


def lower_subtraction(node: Node, target: Target) -> Iterator[Step]:
    source = node.inputs[0]
    params: dict[str, Field] = {
        "channels": whole_option(node, "num_channels", source.size, source.size),
        "attack": (whole_option(node, "smoothing"), whole_option(node, "alternate_smoothing")),
        "decay": (whole_option(node, "one_minus_smoothing"), whole_option(node, "alternate_one_minus_smoothing")),
        "remaining": whole_option(node, "min_signal_remaining"),
        "noise_bits": whole_option(node, "smoothing_bits", 0, 31),
        "fraction_bits": whole_option(node, "spectral_subtraction_bits", 0, 63),
        "clamps": whole_option(node, "clamping", 0, 1),
    }
    noise = Tensor("noise estimate", U32, source.shape, is_variable=True)
    arguments = (Read(source), *map(Write, node.outputs), Update(noise))
    yield Step(kernel("subtraction"), params, arguments, cycles=60 * source.size)


def pcan_shape(node: Node) -> Shape:
    source, noise, table = node.inputs
    require_vector(noise, "its noise estimate", source.size)
    require(table.size >= PCAN_TABLE_SIZE, f"its table is {table}, and needs {PCAN_TABLE_SIZE} values")
    return source.shape


def lower_pcan(node: Node, target: Target) -> Iterator[Step]:
    source, noise, table = node.inputs
    params = {"channels": source.size, "shift": whole_option(node, "snr_shift", 0, 63)}
    arguments = (Read(source, lead=0), Read(noise, lead=0), Read(table), Write(node.output))
    yield Step(kernel("pcan"), params, arguments, cycles=60 * source.size)


def lower_log(node: Node, target: Target) -> Iterator[Step]:
    source, fractions = node.inputs[0], np.arange(LOG_SEGMENTS + 1) / LOG_SEGMENTS
    params: dict[str, Field] = {
        "channels": source.size,
        "shift": whole_option(node, "input_correction_bits", 0, 31),
        "scale": whole_option(node, "output_scale"),
        "bulge": np.round(65536 * (np.log2(1 + fractions) - fractions)).astype(np.uint16),
    }
    yield Step(kernel("log"), params, (Read(source, lead=0), Write(node.output)), cycles=50 * source.size)


def signal_operator(
    name: str,
    inputs: tuple[DType, ...],
    outputs: tuple[DType, ...],
    shape: Callable[[Node], Shape | list[Shape]],
    lower: Callable[[Node, Target], Iterable[Step]],
    *,
    takes_vector: bool = True,
    **fields: Any,
) -> Operator:
    def checked_shape(node: Node) -> Shape | list[Shape]:
        require_types(node, inputs, outputs)
        if takes_vector:
            require_vector(node.inputs[0], "its input")
        return shape(node)

    return Operator(
        name=f"Signal{name}",
        is_custom=True,
        types=inputs[:1],
        inputs=len(inputs),
        outputs=len(outputs),
        keeps_type=False,
        shape=checked_shape,
        lower=lower,
        **fields,
    )


register(
    signal_operator("Window", (S16, S16), (S16,), window_shape, lower_window, takes_vector=False),
    signal_operator("FftAutoScale", (S16,), (S16, S32), lambda node: [same_shape(node), ()], lower_auto_scale),
    signal_operator(
        "Energy",
        (S16,),
        (U32,),
        lambda node: (node.inputs[0].size // 2,),
        lower_energy,
        difference="TFLM leaves the bins outside the range unset. mcucc writes 0",
    ),
    signal_operator(
        "FilterBank",
        (U32, *[S16] * 5),
        (U64,),
        lambda node: (len(bands(node)) - 1,),
        lower_filter_bank,
        constants=(1, 2, 3, 4, 5),
    ),
    signal_operator("FilterBankSquareRoot", (U64, S32), (U32,), square_root_shape, lower_square_root),
    signal_operator(
        "FilterBankSpectralSubtraction", (U32,), (U32, U32), lambda node: [same_shape(node)] * 2, lower_subtraction
    ),
    signal_operator("PCAN", (U32, U32, S16), (U32,), pcan_shape, lower_pcan),
    signal_operator("FilterBankLog", (U32,), (S16,), same_shape, lower_log),
)
