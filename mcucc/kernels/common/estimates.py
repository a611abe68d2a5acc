"""ADD and MUL of int8 tensors, by an estimate in 32 bits with a proof of when it can be trusted."""

from __future__ import annotations

import math
from dataclasses import dataclass

from mcucc.ir.fixed_point import real_multiplier
from mcucc.ir.step import Binding, Kernel, Step
from mcucc.kernels.common.layers import ADD_SHIFT, Add, Multiply, Pairwise
from mcucc.kernels.common.shared_kernel import SharedKernel
from mcucc.kernels.common.steps import Params, pairwise_step
from mcucc.util.integers import ceil_div

FARTHEST = 255
"""How far a stored value can be from its zero point."""
LEAST_FRACTION_BITS = 12


@dataclass(frozen=True)
class Loop:
    """One instruction set's loop of estimates, in runtime_c/SET/estimate.h, which generic/pairwise.h calls."""

    isa: str
    stack: int
    element_cycles: int
    call_cycles: int
    """Each repeat of the right operand is a call."""


def _fraction_bits(reach: float) -> int:
    """Returns the fraction bits that fit, for outputs that are at most this far from their zero point."""
    return 30 - math.ceil(math.log2(reach + 2 * FARTHEST))


def add(layer: Add, loop: Loop) -> Step | None:
    scale = real_multiplier(*layer.output_scaling)
    gains = [2**ADD_SHIFT * scale * real_multiplier(*scaling) for scaling in (layer.left_scaling, layer.right_scaling)]
    bits = _fraction_bits(FARTHEST * sum(map(abs, gains)))
    left, right = (round(gain * 2**bits) for gain in gains)
    constant = -left * layer.left.zero_point - right * layer.right.zero_point
    # Each factor is off by up to a half, and TFLM's rounding of each operand by less than 1.
    error = FARTHEST + 2 * scale * 2**bits
    return _step(layer, loop, "add", (left, right, 0, constant), bits, error, (layer.left_scaling, layer.right_scaling))


def multiply(layer: Multiply, loop: Loop) -> Step | None:
    scale = real_multiplier(*layer.output_scaling)
    bits = _fraction_bits(FARTHEST**2 * scale)
    factor = round(scale * 2**bits)
    terms = layer.left.zero_point, layer.right.zero_point, factor, 0
    return _step(layer, loop, "multiply", terms, bits, FARTHEST**2 * abs(factor - scale * 2**bits), ((0, 0),) * 2)


def _step(
    layer: Pairwise,
    loop: Loop,
    variant: str,
    terms: tuple[int, int, int, int],
    bits: int,
    error: float,
    scalings: tuple[tuple[int, int], ...],
) -> Step | None:
    """The terms of estimate.h and a constant give the output less its zero point, to within `error` of 2^`bits`."""
    if bits < LEAST_FRACTION_BITS:
        return None
    (low, high), step, shift = map(int, layer.clamp), 1 << bits, layer.output_scaling[1]
    # TFLM's first rounding moves the second one by half of what that drops.
    error = math.ceil(error + (step * 2.0 ** (shift - 1) if shift < 0 else 0)) + 1
    if error >= step // 4:
        return None
    multipliers, shifts = zip(*scalings, layer.output_scaling, strict=True)
    multiplies, margin = int(variant == "multiply"), (2 * error).bit_length()
    bindings = {"multiplies": multiplies, "fraction_bits": bits, "margin_bits": margin}
    estimate = Kernel(f"{loop.isa}/estimate", f"{variant}_{bits}_{margin}", bindings)
    params: Params = {
        "estimate": {
            "terms": terms[:3],
            "constant": terms[3] + (layer.output.zero_point - low) * step + step // 2 + error,
            "low": low,
            "span": high - low,
        },
        "period": layer.right.size,
        "zero_points": tuple(tensor.zero_point for tensor in (layer.left, layer.right, layer.output)),
        "multipliers": multipliers,
        "shifts": shifts,
    }
    own: dict[str, Binding] = {"multiplies": multiplies, "estimate": estimate}
    return pairwise_step(
        layer,
        SharedKernel("generic/pairwise", estimate.variant, own, loop.stack, loop.isa),
        params,
        lambda elements: loop.element_cycles * elements + loop.call_cycles * ceil_div(elements, layer.right.size),
    )
