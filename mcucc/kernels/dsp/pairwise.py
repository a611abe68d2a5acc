"""ADD and MUL of int8 tensors take four elements at a time. Their costs are cycles for each such word."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array
from mcucc.ir.fixed_point import real_multiplier, requantize
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import ADD_SHIFT, Add, Multiply, Pairwise
from mcucc.kernels.common.steps import Params, pairwise_step
from mcucc.kernels.dsp.packing import in_both_halves
from mcucc.kernels.dsp.scaling import activation, activation_cycles, scale_fields
from mcucc.targets.target import Isa, Target

VALUES = np.arange(-128, 128)
FRACTION = 21
"""The fraction bits of the sum in linear_add.h."""
STEEPENINGS = (0, 2**-22, 2**-20, 2**-18)
"""Halves round away from zero. If the scales give exact halves, only slightly larger factors do the same."""
MOST_GAIN = 12
"""A product stays below 2^28 after a left shift of this much."""


@offers(Isa.DSP, Add)
def linear_add(layer: Add, target: Target) -> Step | None:
    """Looks for factors and an offset with which `a * A + b * B + C` gives TFLM's result for all 65,536 pairs."""
    left, right = (
        requantize(VALUES - tensor.zero_point << ADD_SHIFT, *scaling)
        for tensor, scaling in ((layer.left, layer.left_scaling), (layer.right, layer.right_scaling))
    )
    results = requantize(left[:, None] + right, *layer.output_scaling) + layer.output.zero_point
    for steepening in STEEPENINGS:
        unit = real_multiplier(*layer.output_scaling) * (1 + steepening) * 2 ** (ADD_SHIFT + FRACTION + 8)
        factors = (
            round(unit * real_multiplier(*layer.left_scaling)),
            round(unit * real_multiplier(*layer.right_scaling)),
        )
        if max(factors) < 1 << 31 and (offset := _offset(factors, results, layer.clamp)) is not None:
            return _step(layer, "linear_add", {"left": factors[0], "right": factors[1], "offset": offset}, 31)
    return None


def _offset(factors: tuple[int, int], results: Array, clamp: tuple[float, float]) -> int | None:
    """Returns an offset with which linear_add.h never wraps and gives these results after the clamp, if any does."""
    heights = (VALUES * factors[0] >> 8)[:, None] + (VALUES * factors[1] >> 8)
    low, high = map(int, clamp)
    short = (np.clip(results, low, high) << FRACTION) - heights
    least = short.max(where=results > low, initial=-(1 << 31) - heights.min())
    limit = (short + (1 << FRACTION)).min(where=results < high, initial=(1 << 31) - heights.max())
    return int(least) if least < limit else None


@offers(Isa.DSP, Add)
def add(layer: Add, target: Target) -> Step | None:
    scalings = {"left": layer.left_scaling, "right": layer.right_scaling, "scale": layer.output_scaling}
    scales = {key: scale_fields(*scaling) for key, scaling in scalings.items()}
    operands: Params = {
        "left_zero_point": layer.left.zero_point,
        "right_zero_point": layer.right.zero_point,
        "zero_point": layer.output.zero_point,
        **scales,
    }
    return _step(layer, "add", operands, 120) if all(scales.values()) else None


@offers(Isa.DSP, Multiply)
def multiply(layer: Multiply, target: Target) -> Step | None:
    multiplier, shift = layer.output_scaling
    operands: Params = {
        "left": in_both_halves(-layer.left.zero_point),
        "right": in_both_halves(-layer.right.zero_point),
        "zero_point": layer.output.zero_point,
        "gain": 1 << max(shift, 0),
        "scale": scale_fields(multiplier, min(shift, 0)),
    }
    return _step(layer, "multiply", operands, 49) if operands["scale"] and shift <= MOST_GAIN else None


def _step(layer: Pairwise, operator: str, operands: Params, word_cycles: int) -> Step:
    def cycles(elements: int) -> int:
        period = min(layer.right.size, elements)
        each = 15 + word_cycles * (period // 4 + period % 4 // 2)
        return 40 + elements // period * each + activation_cycles(layer, elements)

    kernel = Kernel(
        "dsp/elementwise/pairwise", operator, {"operator": Kernel(f"dsp/elementwise/{operator}")}, stack=128
    )
    params: Params = {"operands": operands, "period": layer.right.size, "activation": activation(layer)}
    return pairwise_step(layer, kernel, params, cycles)
