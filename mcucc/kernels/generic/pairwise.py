"""ADD and MUL of int8 tensors."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common import estimates
from mcucc.kernels.common.layers import Add, Multiply
from mcucc.targets.target import Isa, Target

LOOP = estimates.Loop(Isa.GENERIC, stack=128, element_cycles=19, call_cycles=40)


@offers(Isa.GENERIC, Add)
def add(layer: Add, target: Target) -> Step | None:
    return estimates.add(layer, LOOP)


@offers(Isa.GENERIC, Multiply)
def multiply(layer: Multiply, target: Target) -> Step | None:
    return estimates.multiply(layer, LOOP)
