"""Instructions laid out in time, and how long each tensor must be kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Branch, Chain, Instruction, Loop, Read, Step, Write, steps_in


@dataclass(frozen=True)
class Moment:
    """A Step or a Chain runs; or, with no action, the caller or a loop or branch has its turn."""

    action: Step | Chain | None
    reads: Sequence[Access] = ()
    writes: Sequence[Access] = ()
    scope: int = 0
    """The moment that opens the loop or the side of a branch that this one is in."""


class Timeline:
    def __init__(
        self,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        instructions: Sequence[Instruction],
        extra_stack: int = 0,
    ):
        self.extra_stack = extra_stack
        """What the generated code needs on top of its own frame and its kernels'."""
        self.inputs, self.outputs, self.instructions = tuple(inputs), tuple(outputs), tuple(instructions)
        self.moments = [Moment(None, writes=[Write(tensor) for tensor in inputs])]
        self._loops: list[tuple[int, int]] = []
        self._add(instructions, scope=0)
        self.moments.append(Moment(None, reads=[Read(tensor) for tensor in outputs]))

    def with_instructions(self, instructions: Sequence[Instruction]) -> Timeline:
        return Timeline(self.inputs, self.outputs, instructions, self.extra_stack)

    def _add(self, instructions: Iterable[Instruction], scope: int) -> None:
        for instruction in instructions:
            match instruction:
                case Loop(condition, flag, body):
                    start = self._mark()
                    self._add(condition, start)
                    self._mark(flag)
                    self._add(body, start)
                    self._loops.append((start, self._mark()))
                case Branch(flag, then, otherwise):
                    self._add(then, self._mark(flag))
                    self._add(otherwise, self._mark())
                    self._mark()
                case _:
                    steps = list(steps_in([instruction]))
                    reads = [read for step in steps for read in step.reads]
                    writes = [write for step in steps for write in step.writes]
                    self.moments.append(Moment(instruction, reads, writes, scope))

    def _mark(self, flag: Tensor | None = None) -> int:
        self.moments.append(Moment(None, reads=[Read(flag)] if flag else ()))
        return len(self.moments) - 1

    @cached_property
    def writes(self) -> defaultdict[Tensor, list[tuple[int, Access]]]:
        writes: defaultdict[Tensor, list[tuple[int, Access]]] = defaultdict(list)
        for time, moment in enumerate(self.moments):
            for write in moment.writes:
                writes[write.tensor].append((time, write))
        return writes

    @cached_property
    def spans(self) -> dict[Tensor, tuple[int, int]]:
        """The first and last moment of each tensor that is not in flash or the state."""
        spans: dict[Tensor, tuple[int, int]] = {}
        for time, moment in enumerate(self.moments):
            for access in (*moment.reads, *moment.writes):
                if not access.tensor.is_constant and not access.tensor.is_variable:
                    spans[access.tensor] = spans.get(access.tensor, (time,))[0], time
        for start, end in self._loops:  # what enters a loop is needed again in its next round
            for moment in self.moments[start:end]:
                for tensor in (access.tensor for access in (*moment.reads, *moment.writes)):
                    if tensor in spans and spans[tensor][0] < start:
                        spans[tensor] = spans[tensor][0], max(end, spans[tensor][1])
        return spans

    @cached_property
    def settled(self) -> set[Tensor]:
        """The tensors that are complete before they are first read, and do not change after that."""
        first_reads: dict[Tensor, int] = {}
        for time, moment in enumerate(self.moments):
            for read in moment.reads:
                if isinstance(read, Read):
                    first_reads.setdefault(read.tensor, time)
        return {
            tensor
            for tensor, writes in self.writes.items()
            if tensor in self.spans
            and writes[-1][0] <= first_reads.get(tensor, len(self.moments))
            and len({self.moments[time].scope for time, _ in writes}) == 1
        }
