"""ADD and MUL of int8 tensors take four elements at a time. Their costs are cycles for each such word."""

from __future__ import annotations

from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Add, Multiply, Pairwise
from mcucc.kernels.common.linear_add import linear_form
from mcucc.kernels.common.steps import Params, pairwise_step
from mcucc.kernels.dsp.packing import in_both_halves
from mcucc.kernels.dsp.scaling import activation, activation_cycles, scale_fields
from mcucc.targets.target import Isa, Target

MOST_GAIN = 12
"""A product stays below 2^28 after a left shift of this much."""


@offers(Isa.DSP, Add)
def linear_add(layer: Add, target: Target) -> Step | None:
    form = linear_form(layer)
    return _step(layer, "linear_add", {**form}, 31) if form else None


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
