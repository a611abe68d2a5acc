"""Steps to a Program: their order, and an address for every tensor."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.graph import Tensor
from mcucc.program import Place, Program, Region
from mcucc.step import Access, Instruction, Scratch, steps_in
from mcucc.target import Goal


def plan(
    inputs: Sequence[Tensor],
    outputs: Sequence[Tensor],
    instructions: Sequence[Instruction],
    goal: Goal,
    budget: int | None,
) -> Program:
    """Every buffer has bytes of its own."""
    used = [
        each.tensor if isinstance(each, Access) else each
        for step in steps_in(instructions)
        for each in step.arguments
        if isinstance(each, Access | Scratch)
    ]
    places: dict[Tensor | Scratch, Place] = {}
    ends = {Region.ARENA: 8, Region.STATE: 0}
    for key in dict.fromkeys([*inputs, *used, *outputs]):
        if isinstance(key, Scratch) or not key.is_constant:
            region = Region.STATE if isinstance(key, Tensor) and key.is_variable else Region.ARENA
            places[key] = Place(region, ends[region], key.nbytes)
            ends[region] += key.nbytes + -key.nbytes % 8
    stack = 32 + max((step.kernel.stack for step in steps_in(instructions)), default=0)
    return Program(
        tuple(inputs), tuple(outputs), tuple(instructions), places, (), ends[Region.ARENA], ends[Region.STATE], 8, stack
    )
