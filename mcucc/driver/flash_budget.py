"""`--max-flash`, and a board's own flash."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from mcucc.driver.options import Options
from mcucc.driver.remedies import flash_remedies
from mcucc.estimate.code_size import code_bytes
from mcucc.ir import Model
from mcucc.ir.program import Program
from mcucc.ir.step import constants_in
from mcucc.targets import Board
from mcucc.targets.target import Target
from mcucc.util.errors import BudgetError

NAMED_PARTS = 5
SELF_TEST = "the self-test's data"
SELF_TEST_CODE_BYTES = 1024
SEQUENCE_BYTES = 2048
MOST_FRAMES = 16
HARNESS_BYTES = 14 << 10
"""With the start-up code and drivers of any built-in board, and with either toolchain."""
KIT_BYTES = 192 << 10
"""A rough allowance for a maker's kit, with its USB stack and kernel."""


def layer_weights(program: Program) -> list[int]:
    """The bytes of each layer's constants. An array that several share counts for the first."""
    seen: set[bytes] = set()
    sizes = []
    for step in program.steps:
        fresh = {array.tobytes() for array in constants_in(step)} - seen
        seen |= fresh
        sizes.append(sum(map(len, fresh)))
    return sizes


def self_test_frames(program: Program) -> int:
    """A model with state needs a short sequence."""
    return min(max(SEQUENCE_BYTES // max(_frame_bytes(program), 1), 2), MOST_FRAMES) if program.state_bytes else 1


def self_test_bytes(program: Program) -> int:
    return self_test_frames(program) * _frame_bytes(program)


def _frame_bytes(program: Program) -> int:
    return sum(tensor.nbytes for tensor in (*program.inputs, *program.outputs))


def estimated_parts(program: Program, board: Board, test_bytes: int) -> dict[str, int]:
    """What a board's firmware holds besides the layers' constants."""
    return {
        "code, estimated": code_bytes(program, Target().on(board)) + SELF_TEST_CODE_BYTES * bool(test_bytes),
        **({"the harness, estimated": HARNESS_BYTES} if board.support else {"the maker's kit, roughly": KIT_BYTES}),
        SELF_TEST: test_bytes,
    }


def check_estimated_flash(model: Model, program: Program, options: Options, test_bytes: int) -> None:
    """Refuses all that a build would, without its compiler."""
    if board := options.hardware:
        # Where a maker's kit builds the firmware, --max-flash limits the constants alone.
        limits = options if options.builds_firmware else replace(options, max_flash=None)
        check_flash(model, program, limits, estimated_parts(program, board, test_bytes), needs="may need")
    if not options.builds_firmware:
        check_flash(model, program, options, {SELF_TEST: test_bytes}, needs=None)


def check_flash(
    model: Model, program: Program, options: Options, others: Mapping[str, int], *, needs: str | None
) -> None:
    """`others` names what takes flash besides the layers' constants. `needs` is None if that leaves out the code."""
    total = program.weight_bytes + sum(others.values())
    outside = program.external_bytes + others.get(SELF_TEST, 0) if program.external_arrays else 0
    board = options.hardware
    if board and (total - outside > board.flash_bytes or outside > board.external_flash_bytes):
        limit = f"{board.name} has {board.flash_bytes:,}"
        if board.external_flash:
            limit += f" inside and {board.external_flash_bytes:,} outside, where {outside:,} would go"
    elif options.max_flash is not None and total > options.max_flash:
        limit = f"--max-flash allows {options.max_flash:,}"
    else:
        return
    names = [" + ".join(origin.label for origin in step.origins) or "a copy" for step in program.steps]
    parts = sorted([*zip(names, layer_weights(program), strict=True), *others.items()], key=lambda part: -part[1])
    subject = f"firmware {needs}" if needs else "constants need"
    lines = [
        f"The {subject} {total:,} bytes of flash, and {limit}. The largest parts:",
        *(f"{size:12,}  {name}" for name, size in parts[:NAMED_PARTS] if size),
        *["Only constants are counted here. The firmware needs flash for its code too."] * (not needs),
        flash_remedies(model, program, options, others.get(SELF_TEST, 0), with_code=bool(needs)),
    ]
    raise BudgetError("\n".join(lines))
