"""Divides a model's constants between a board's internal and external flash."""

from __future__ import annotations

from dataclasses import replace

from mcucc.driver.flash_budget import SELF_TEST, estimated_parts, self_test_bytes
from mcucc.driver.options import Options
from mcucc.ir.program import Program
from mcucc.plan.accesses import reads_per_byte
from mcucc.util.integers import round_up


def with_external_flash(program: Program, options: Options) -> Program:
    """The arrays that are read most often stay inside the chip, as far as the code leaves room for them."""
    board = options.hardware
    if not board or not board.external_flash:
        return program
    parts = estimated_parts(program, board, self_test_bytes(program) * options.self_test)
    if program.weight_bytes + sum(parts.values()) <= board.flash_bytes:
        return program
    room = board.flash_bytes - sum(parts.values()) + parts[SELF_TEST]
    reads = reads_per_byte(program.instructions)
    external = {b""}  # so that the self-test's data goes outside even if no weight does
    for contents in sorted(reads, key=lambda each: (-reads[each], len(each))):
        if (size := round_up(len(contents), 4)) <= room:
            room -= size
        else:
            external.add(contents)
    return replace(program, external_arrays=frozenset(external))
