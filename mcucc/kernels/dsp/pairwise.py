"""Arithmetic on two int8 tensors takes four elements at a time. Costs are cycles for each such word."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from mcucc.ir.step import Kernel, ReadRows, Step, row_count
from mcucc.kernels import offers
from mcucc.kernels.common.elementwise import Held, Prelu, SquaredDifference
from mcucc.kernels.common.layers import Add, Multiply, Pairwise
from mcucc.kernels.common.linear_add import linear_form
from mcucc.kernels.common.steps import Params, pairwise_step
from mcucc.kernels.dsp.packing import in_both_halves
from mcucc.kernels.dsp.scaling import LEAST_SHIFT, activation, activation_cycles, scale_fields
from mcucc.targets.target import Goal, Isa, Target

MOST_GAIN = 12
"""A product stays below 2^28 after a left shift of this much."""


class Operator(NamedTuple):
    """A header of runtime_c/dsp/elementwise/ that computes four elements, and its parameters."""

    name: str
    operands: Params
    word_cycles: int


def linear_add(layer: Add) -> Operator | None:
    form = linear_form(layer)
    return Operator("linear_add", {**form}, 31) if form else None


def _on_common_scale(layer: Add | SquaredDifference, name: str, word_cycles: int) -> Operator | None:
    scalings = {"left": layer.left_scaling, "right": layer.right_scaling, "scale": layer.output_scaling}
    scales = {key: scale_fields(*scaling) for key, scaling in scalings.items()}
    operands: Params = {
        "left_zero_point": layer.left.zero_point,
        "right_zero_point": layer.right.zero_point,
        "zero_point": layer.output.zero_point,
        **scales,
    }
    return Operator(name, operands, word_cycles) if all(scales.values()) else None


def multiply(layer: Multiply) -> Operator | None:
    multiplier, shift = layer.output_scaling
    operands: Params = {
        "left": in_both_halves(-layer.left.zero_point),
        "right": in_both_halves(-layer.right.zero_point),
        "zero_point": layer.output.zero_point,
        "gain": 1 << max(shift, 0),
        "scale": scale_fields(multiplier, min(shift, 0)),
    }
    return Operator("multiply", operands, 49) if operands["scale"] and shift <= MOST_GAIN else None


def prelu(layer: Prelu) -> Operator | None:
    multiplier, shift = layer.positive_scaling
    scales = {"above": scale_fields(multiplier, min(shift, 0)), "below": scale_fields(*layer.output_scaling)}
    operands: Params = {
        "left": in_both_halves(-layer.left.zero_point),
        "right": in_both_halves(-layer.right.zero_point),
        "gain": 1 << max(shift, 0),
        "zero_point": layer.output.zero_point,
        **scales,
    }
    return Operator("prelu", operands, 82) if all(scales.values()) and shift <= MOST_GAIN else None


def _operator(layer: Pairwise) -> Operator | None:
    match layer:
        case Add():
            return linear_add(layer) or (None if layer.subtracts else _on_common_scale(layer, "add", 120))
        case Multiply():
            return multiply(layer)
        case Prelu():
            return prelu(layer)
        # A square has up to 30 bits, which leaves no room for the left shift that a greater scale needs.
        case SquaredDifference() if layer.output_scaling[1] <= -LEAST_SHIFT:
            return _on_common_scale(layer, "squared_difference", 95)
    return None


def _step(layer: Pairwise, source: str, key: str, length: int) -> Step | None:
    """The kernel goes through `length` elements at a time, and has that in its field `key`."""
    if not (operator := _operator(layer)):
        return None

    def cycles(elements: int) -> int:
        run = min(length, elements)
        each = 15 + operator.word_cycles * (run // 4 + run % 4 // 2)
        return 60 + elements // run * each + activation_cycles(layer, elements)

    bindings = {"operator": Kernel(f"dsp/elementwise/{operator.name}")}
    kernel = Kernel(f"dsp/elementwise/{source}", operator.name, bindings, stack=160)
    params: Params = {"operands": operator.operands, key: length, "activation": activation(layer)}
    return pairwise_step(layer, kernel, params, cycles)


def repeating(layer: Pairwise, target: Target) -> Step | None:
    return _step(layer, "pairwise", "period", layer.right.size)


for _kind in (Add, Multiply, Prelu, SquaredDifference):
    offers(Isa.DSP, _kind)(repeating)


@offers(Isa.DSP, Held)
def held(given: Held, target: Target) -> Step | None:
    layer = given.layer
    run = layer.output.size // layer.right.size
    if target.goal is Goal.FLASH or layer.right.size % row_count(layer.output):
        return None
    if not (step := _step(layer, "held", "run", run)):
        return None
    left, _, *rest = step.arguments
    return replace(step, arguments=(left, ReadRows(layer.right), *rest))
