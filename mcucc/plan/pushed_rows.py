"""`--input-rows`: the first input becomes the output of a Step, so that a chain can keep only a few of its rows."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.ir import Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import CALL_CYCLES, Instruction, PushedRow, Scratch, Step, WriteRows
from mcucc.kernels.common.copy import COPY
from mcucc.util.errors import UsageError

PROGRESS_BYTES = 8
"""Two words say which row must come next, and at which call the chain goes on."""


def with_pushed_rows(inputs: Sequence[Tensor], instructions: Sequence[Instruction]) -> list[Instruction]:
    """Puts in front the Step that copies each row from the caller."""
    if not inputs or not inputs[0].nbytes:
        raise UsageError("--input-rows: the model has no input to take rows of, or its first input is empty.")
    tensor = inputs[0]
    rows = _row_count(tensor, instructions)
    row_bytes = tensor.nbytes // rows
    arguments = PushedRow(), WriteRows(tensor), row_bytes, Scratch(PROGRESS_BYTES, kept=True)
    # A row costs the caller's call and the copy's. Words move at 14 cycles for 16 bytes, and bytes at 6 each.
    per_row = 2 * CALL_CYCLES + row_bytes * (6 if row_bytes % 4 else 1)
    step = Step(COPY, None, arguments, rows * per_row, rows=rows, partial_cycles=lambda count: count * per_row)
    return [step, *instructions]


def _row_count(tensor: Tensor, instructions: Sequence[Instruction]) -> int:
    """The first axis that is longer than 1, unless that is the last. A flat input has the rows of its reshape."""
    steps = (each for each in instructions if isinstance(each, Step) and each.is_copy)
    reshaped = [
        step.output
        for step in steps
        if step.reads[0].tensor is tensor and step.output.nbytes == step.reads[0].nbytes == tensor.nbytes
    ]
    return next((size for each in (tensor, *reshaped) for size in each.shape[:-1] if size > 1), 1)


def pushed_rows_note(program: Program) -> str | None:
    """Says so if the rows pile up to the whole input after all."""
    step = program.row_taker
    if not step or program.places[step.output].ring:
        return None
    if step.rows == 1:
        return f"--input-rows saved nothing, since the input {step.output} is a single row."
    return (
        "--input-rows saved nothing: the arena holds the whole input. Either the first layer needs all rows at once, "
        "or streaming it gains too little. --optimize ram streams wherever that saves a byte."
    )
