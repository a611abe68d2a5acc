"""Instructions laid out in time, and how long each tensor must be kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mcucc.ir import Tensor
from mcucc.ir.step import Access, Branch, Chain, Instruction, Loop, Read, Step, Write, steps_in


@dataclass(frozen=True)
class Event:
    """A Step or a Chain runs. With no action, the caller fills or reads the arena, or a loop or a branch decides."""

    action: Step | Chain | None
    reads: Sequence[Access] = ()
    writes: Sequence[Access] = ()
    scope: int = 0
    """The event that opens the loop or the side of a branch that this one is in."""


class Timeline:
    """A list of events. The planner's `time` is an index into it."""

    def __init__(
        self,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        instructions: Sequence[Instruction],
        extra_stack: int = 0,
        max_step: int | None = None,
    ):
        self.max_step = max_step
        """The most cycles that the generated code may run without a pause."""
        self.extra_stack = extra_stack
        """What the generated code needs on top of its own frame and its kernels'."""
        self.inputs, self.outputs, self.instructions = tuple(inputs), tuple(outputs), tuple(instructions)
        pushed = [step.output for step in steps_in(self.instructions[:1]) if step.takes_pushed_rows]
        self.events = [Event(None, writes=[Write(tensor) for tensor in inputs if tensor not in pushed])]
        self._loops: list[tuple[int, int]] = []
        self._add(instructions, scope=0)
        self.events.append(Event(None, reads=[Read(tensor) for tensor in outputs]))

    def with_instructions(self, instructions: Sequence[Instruction]) -> Timeline:
        return Timeline(self.inputs, self.outputs, instructions, self.extra_stack, self.max_step)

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
                    self.events.append(Event(instruction, reads, writes, scope))

    def _mark(self, flag: Tensor | None = None) -> int:
        self.events.append(Event(None, reads=[Read(flag)] if flag else ()))
        return len(self.events) - 1

    @cached_property
    def writes(self) -> defaultdict[Tensor, list[tuple[int, Access]]]:
        writes: defaultdict[Tensor, list[tuple[int, Access]]] = defaultdict(list)
        for time, event in enumerate(self.events):
            for write in event.writes:
                writes[write.tensor].append((time, write))
        return writes

    @cached_property
    def lifetimes(self) -> dict[Tensor, tuple[int, int]]:
        """The first and last event of each tensor that is not in flash or the state."""
        lifetimes: dict[Tensor, tuple[int, int]] = {}
        for time, event in enumerate(self.events):
            for access in (*event.reads, *event.writes):
                if not access.tensor.is_constant and not access.tensor.is_variable:
                    lifetimes[access.tensor] = lifetimes.get(access.tensor, (time,))[0], time
        for start, end in self._loops:  # what enters a loop is needed again in its next iteration
            for event in self.events[start:end]:
                for tensor in (access.tensor for access in (*event.reads, *event.writes)):
                    if tensor in lifetimes and lifetimes[tensor][0] < start:
                        lifetimes[tensor] = lifetimes[tensor][0], max(end, lifetimes[tensor][1])
        return lifetimes

    @cached_property
    def write_once(self) -> set[Tensor]:
        """The tensors that are complete before they are first read, and do not change after that."""
        first_reads: dict[Tensor, int] = {}
        for time, event in enumerate(self.events):
            for read in event.reads:
                if isinstance(read, Read):
                    first_reads.setdefault(read.tensor, time)
        return {
            tensor
            for tensor, writes in self.writes.items()
            if tensor in self.lifetimes
            and writes[-1][0] <= first_reads.get(tensor, len(self.events))
            and len({self.events[time].scope for time, _ in writes}) == 1
        }
