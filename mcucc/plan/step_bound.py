"""`--max-step`: cuts the calls that would take too long, by rows before the layout and by pauses after it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mcucc.estimate.pauses import (
    COPY_CYCLES_PER_BYTE,
    RESUME_CYCLES,
    SHORTEST_COPY_BYTES,
    call_cycles,
    pausing,
    rows_per_step,
)
from mcucc.ir.program import Program
from mcucc.ir.step import Chain, Instruction, Kernel, Pauses, Step, steps_in
from mcucc.ir.substitution import Substitutes, substituted
from mcucc.plan.timeline import Timeline
from mcucc.util.errors import BudgetError

COPY_IN_PIECES = Kernel("portable/core/move_pieces", stack=96)
ALIGNED_COPY_CYCLES_PER_BYTE = 2
"""A Cortex-M0 loads and stores 16 bytes in 16 cycles, and takes about 8 more for the loop."""


class StepTooLong(BudgetError):
    def __init__(self, step: Step, least: int, bound: int) -> None:
        self.least = least
        name = " + ".join(origin.label for origin in step.origins) or "a copy"
        super().__init__(
            f"No step may take over {bound:,} cycles, but {name} cannot be cut so finely. "
            f"The least bound possible is --max-step {least}."
        )


def refuse_long_steps(calls: Iterable[tuple[Step, int]], bound: int) -> None:
    """`calls` have the longest step of each."""
    step, cycles = max(calls, key=lambda call: call[1], default=(None, 0))
    if step and cycles > bound:
        raise StepTooLong(step, cycles, bound)


def with_short_calls(timeline: Timeline, bound: int) -> Timeline:
    """A Step that is too long becomes a chain of its own, and a chain's calls are halved until they are short."""
    substitutes: Substitutes = {}
    for action in (event.action for event in timeline.events):
        if isinstance(action, Chain):
            sizes = [_halved(action, index, bound) for index in range(len(action.steps))]
            substitutes[action] = (Chain(action.steps, tuple(_cut(action.calls, sizes))),)
        elif action and (size := rows_per_step(action, bound)):
            substitutes[action] = (Chain((action,), tuple(_cut([(0, 0, action.rows)], [size]))),)
    return timeline.with_instructions(substituted(timeline.instructions, substitutes))


def _halved(chain: Chain, index: int, bound: int) -> int:
    """Halves keep each call's rows adjacent in their ring."""
    step = chain.steps[index]
    size = max(count for each, _, count in chain.calls if each == index)
    while call_cycles(pausing(step, bound), size) > bound and size > step.row_multiple:
        size = step.row_multiple << ((size - 1) // step.row_multiple).bit_length() - 1
    return size


def _cut(calls: Iterable[tuple[int, int, int]], sizes: list[int]) -> Iterator[tuple[int, int, int]]:
    for index, first, count in calls:
        for start in range(first, first + count, sizes[index]):
            yield index, start, min(sizes[index], first + count - start)


def with_pauses(program: Program, bound: int) -> Program:
    """A kernel that pauses touches the same bytes in the same order, so the addresses stay right."""

    def paused(step: Step, rows: int | None = None) -> Step:
        if step.is_copy:
            return step if program.is_view(step) else _copy_in_pieces(step, bound)
        return step if call_cycles(step, rows) <= bound else pausing(step, bound)

    def in_chain(chain: Chain) -> Instruction:
        longest = [max(count for each, _, count in chain.calls if each == index) for index in range(len(chain.steps))]
        return Chain(tuple(map(paused, chain.steps, longest)), chain.calls)

    substitutes: Substitutes = {step: (paused(step),) for step in program.steps}
    substitutes |= {chain: (in_chain(chain),) for chain in program.chains}
    instructions = substituted(program.instructions, substitutes)
    before, after = (
        max((step.kernel.stack for step in steps_in(each)), default=0) for each in (program.instructions, instructions)
    )
    return replace(program, instructions=instructions, stack_bytes=program.stack_bytes + max(after - before, 0))


def _copy_in_pieces(step: Step, bound: int) -> Step:
    (read,), (write,) = step.reads, step.writes
    per_byte = COPY_CYCLES_PER_BYTE if (read.offset | write.offset) % 4 else ALIGNED_COPY_CYCLES_PER_BYTE
    size = max((bound - 2 * RESUME_CYCLES) // per_byte // SHORTEST_COPY_BYTES, 1) * SHORTEST_COPY_BYTES
    if size >= write.nbytes and call_cycles(step) <= bound:
        return step
    share = min(size * per_byte, bound - 2 * RESUME_CYCLES - step.cache.refill_cycles) / step.cycles
    return replace(step, kernel=COPY_IN_PIECES, pauses=Pauses(size, share))
