"""Changes to instructions, however deep they are nested in loops and branches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Branch, Chain, Instruction, Loop, Step, steps_in

Substitutes: TypeAlias = dict[Step | Chain, tuple[Instruction, ...]]


def renamed(instructions: Iterable[Instruction], names: Mapping[Tensor, Tensor]) -> tuple[Instruction, ...]:
    """The same instructions, on other tensors of the same sizes."""

    def rename(instruction: Instruction) -> Instruction:
        match instruction:
            case Loop(condition, flag, body):
                condition, body = renamed(condition, names), renamed(body, names)
                return replace(instruction, condition=condition, flag=names.get(flag, flag), body=body)
            case Branch(flag, then, otherwise):
                return Branch(names.get(flag, flag), renamed(then, names), renamed(otherwise, names))
            case Chain(steps, calls):
                return Chain(tuple(steps_in(renamed(steps, names))), calls)
        arguments = (
            replace(each, tensor=names[each.tensor]) if isinstance(each, Access) and each.tensor in names else each
            for each in instruction.arguments
        )
        return replace(instruction, arguments=tuple(arguments), with_more_scratch=None)

    return tuple(map(rename, instructions))


def substituted(instructions: Iterable[Instruction], substitutes: Substitutes) -> tuple[Instruction, ...]:
    """The same instructions, with each Step or Chain in `substitutes` replaced by those that are listed for it."""
    result: list[Instruction] = []
    for instruction in instructions:
        match instruction:
            case Loop(condition, _, body):
                condition, body = substituted(condition, substitutes), substituted(body, substitutes)
                result.append(replace(instruction, condition=condition, body=body))
            case Branch(flag, then, otherwise):
                result.append(Branch(flag, substituted(then, substitutes), substituted(otherwise, substitutes)))
            case _:
                result += substitutes.get(instruction, (instruction,))
    return tuple(result)
