"""NAME_STACK_SIZE. The compiler decides the size of a C function's frame, so the header has a figure for each case.

`Program.stack_bytes` holds for GCC at every level from -Og to -Ofast, and is what reports and budgets count. The other
two figures follow from it. tests/emit/test_stack.py measures all three.
"""

from __future__ import annotations

from typing import NamedTuple

from mcucc.emit.options import CodeOptions
from mcucc.ir.program import Program

STEPWISE_FRAME = 32
"""With --stepwise, NAME_run is a loop around NAME_step, with a frame of its own."""
SELF_TEST_FRAME = 64
ROWS_FRAME = 48
"""With --input-rows, NAME_push_row keeps its row and that row's number, and NAME_push_frame is a loop around it."""
MODULE_FRAMES = 48
"""With --module, the loader's function and the entry point come before the model's."""
CLANG_EXTRA = 192
"""Clang unrolls and vectorises more loops than GCC does, and then spills more registers."""
UNOPTIMISED_FACTOR = 2
UNOPTIMISED_EXTRA = 64
"""At -O0 every variable is on the stack, and a kernel's inline helpers are calls with frames of their own."""
UNOPTIMISED_PER_LAYER = 8
"""Nor are slots reused there, so the run's own frame grows with the loop counters and arguments of its layers."""


class StackSizes(NamedTuple):
    gcc: int
    clang: int
    unoptimised: int


def wrapper_stack(options: CodeOptions) -> int:
    """What these options add to the stack that the planner counts."""
    own = STEPWISE_FRAME * options.stepwise + SELF_TEST_FRAME * options.self_test + ROWS_FRAME * options.input_rows
    return own + MODULE_FRAMES * (options.module is not None)


def stack_sizes(program: Program) -> StackSizes:
    optimised = program.stack_bytes
    unoptimised = UNOPTIMISED_FACTOR * optimised + UNOPTIMISED_EXTRA + UNOPTIMISED_PER_LAYER * len(program.steps)
    return StackSizes(optimised, optimised + CLANG_EXTRA, unoptimised)
