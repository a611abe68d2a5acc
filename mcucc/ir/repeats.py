"""How often each Step is called in one run of the model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from mcucc.ir.step import Branch, Instruction, Loop, Step, steps_in


@dataclass(frozen=True)
class Repeats:
    times: int = 1
    is_exact: bool = True
    """False in a branch, or in a loop whose trip count depends on the data. `times` counts those as one pass."""

    def within(self, trips: int | None) -> Repeats:
        return Repeats(self.times, False) if trips is None else Repeats(self.times * trips, self.is_exact)


ONCE = Repeats()


def repeats_of(instructions: Iterable[Instruction], outer: Repeats = ONCE) -> dict[Step, Repeats]:
    found: dict[Step, Repeats] = {}
    for instruction in instructions:
        match instruction:
            case Loop(trips=trips):
                found |= repeats_of(instruction.condition, outer.within(None if trips is None else trips + 1))
                found |= repeats_of(instruction.body, outer.within(trips))
            case Branch():
                found |= repeats_of((*instruction.then, *instruction.otherwise), outer.within(None))
            case _:
                found |= dict.fromkeys(steps_in([instruction]), outer)
    return found
