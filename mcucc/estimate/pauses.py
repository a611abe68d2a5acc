"""`--max-step`: how long the generated code runs between two pauses, and how finely a Step can be cut."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from mcucc.estimate.run import DISPATCH_CYCLES
from mcucc.ir.program import Program
from mcucc.ir.step import Pauses, Step, Update
from mcucc.util.integers import ceil_div

RESUME_CYCLES = DISPATCH_CYCLES + 45
"""NAME_step also saves nine registers, jumps through a table, stores the cursor and restores them."""
SHORTEST_COPY_BYTES = 64
COPY_CYCLES_PER_BYTE = 8
"""The most that a copy takes: byte by byte on a Cortex-M0."""
NEGLIGIBLE = 0.01


def call_cycles(step: Step, rows: int | None = None) -> int:
    """The longest step within a call over so many rows, or all. Other code has run before it, so the cache is cold."""
    cycles = step.cycles if rows is None else step.cycles_for(rows)
    if step.pauses:
        cycles = min(cycles, math.ceil(step.pauses.share * step.cycles))
    return cycles + step.cache.refill_cycles + RESUME_CYCLES


def calls_of(program: Program) -> Iterator[tuple[Step, int]]:
    """Each call in the generated code, with its longest step."""
    chained = {step for chain in program.chains for step in chain.steps}
    yield from ((step, call_cycles(step)) for step in program.steps if step not in chained)
    for chain in program.chains:
        for index, count in dict.fromkeys((index, count) for index, _, count in chain.calls):
            yield chain.steps[index], call_cycles(chain.steps[index], count)


def pausing(step: Step, bound: int) -> Step:
    """The Step with pauses inside its call, if that is too long and can have any. It may still exceed the bound."""
    if call_cycles(step) <= bound or step.pauses:
        return step
    if step.batches > 1:
        return replace(step, pauses=Pauses(1, 1 / step.batches))
    if not (form := step.resumable):
        return step
    working = bound - step.cache.refill_cycles - RESUME_CYCLES - 1
    pieces = max(1, int(working / (form.piece_share * step.cycles)))
    return replace(step, kernel=form.kernel, params=form.params, pauses=Pauses(pieces, pieces * form.piece_share))


def can_run_by_rows(step: Step) -> bool:
    """Whether it can be a chain of its own."""
    if step.rows < 2 or step.batches > 1 or len(step.writes) != 1:
        return False
    is_whole = step.writes[0].nbytes == step.output.nbytes and not isinstance(step.writes[0], Update)
    return is_whole and all(read.tensor is not step.output for read in step.reads)


def rows_per_step(step: Step, bound: int) -> int | None:
    """How many rows each call should compute, or None if one call is to do all.

    Fewer rows let the output overlap more of the input, so it takes the fewest that cost next to nothing.
    """
    if call_cycles(pausing(step, bound)) <= bound or not can_run_by_rows(step):
        return None
    sizes = range(step.row_multiple, step.rows, step.row_multiple)
    totals = {size: _in_calls_of(step, size) for size in sizes if call_cycles(step, size) <= bound}
    enough = (1 + NEGLIGIBLE) * min(totals.values(), default=0)
    return next((size for size, total in totals.items() if total <= enough), step.row_multiple)


def total_cycles(step: Step, bound: int) -> int:
    """All of the Step's time, when it is cut to suit the bound."""
    return _in_calls_of(step, size) if (size := rows_per_step(step, bound)) else step.cycles + RESUME_CYCLES


def shortest_step(step: Step) -> int:
    """The least bound that the Step can keep to."""
    if step.is_copy:
        return min(call_cycles(step), 2 * RESUME_CYCLES + SHORTEST_COPY_BYTES * COPY_CYCLES_PER_BYTE)
    finest = pausing(step, 0)
    return call_cycles(finest, step.row_multiple if can_run_by_rows(step) else None)


def _in_calls_of(step: Step, size: int) -> int:
    calls = ceil_div(step.rows, size)
    return (calls - 1) * step.cycles_for(size) + step.cycles_for(step.rows - (calls - 1) * size) + calls * RESUME_CYCLES
