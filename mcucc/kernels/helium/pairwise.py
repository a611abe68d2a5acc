"""ADD and MUL of int8 tensors, in 32-bit lanes."""

from __future__ import annotations

from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import ADD_SHIFT, Add, Multiply, Pairwise
from mcucc.kernels.common.linear_add import linear_form
from mcucc.kernels.common.steps import pairwise_step
from mcucc.kernels.helium.scaling import output_params
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div

ADD_FACTOR = 1 << ADD_SHIFT
MOST_LEFT_SHIFT = 14
"""A product of 17 bits still fits 32 after a left shift of this much."""


@offers(Isa.HELIUM, Add)
def add(layer: Add, target: Target) -> Step:
    if form := linear_form(layer):
        fields = {"left_multiplier": form["left"], "left_offset": form["offset"], "multiplier": form["right"]}
        return _step(layer, "linear_add", fields, 11)
    fields = {
        "factor": ADD_FACTOR,
        "left_offset": -layer.left.zero_point * ADD_FACTOR,
        "right_offset": -layer.right.zero_point * ADD_FACTOR,
        **_scaling("left_", *layer.left_scaling),
        **_scaling("right_", *layer.right_scaling),
        **_scaling("", *layer.output_scaling),
    }
    return _step(layer, "add", fields, 19)


@offers(Isa.HELIUM, Multiply)
def multiply(layer: Multiply, target: Target) -> Step | None:
    left_shift = max(layer.output_scaling[1], 0)
    if left_shift > MOST_LEFT_SHIFT:
        return None
    fields = {
        "factor": 1 << left_shift,
        "left_offset": -layer.left.zero_point << left_shift,
        "right_offset": -layer.right.zero_point,
        **_scaling("", *layer.output_scaling),
    }
    return _step(layer, "multiply", fields, 13)


def _scaling(prefix: str, multiplier: int, shift: int) -> dict[str, int]:
    return {f"{prefix}multiplier": multiplier, f"{prefix}shift": min(shift, 0), f"{prefix}fix": int(shift < 0)}


def _step(layer: Pairwise, operator: str, fields: dict[str, int], vector_cycles: int) -> Step:
    period = layer.right.size
    params = {"period": period, **output_params(layer), **fields}
    kernel = Kernel("helium/pairwise", operator, {"form": operator.upper()}, stack=112)

    def cycles(elements: int) -> int:
        return 25 + ceil_div(elements, period) * (14 + vector_cycles * ceil_div(min(period, elements), 4))

    return pairwise_step(layer, kernel, params, cycles)
