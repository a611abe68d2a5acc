"""Divides a model's constants between a board's internal and external flash."""

from __future__ import annotations

from dataclasses import replace

from mcucc.driver.options import Options
from mcucc.ir.program import Program
from mcucc.plan.accesses import reads_per_byte
from mcucc.util.integers import round_up

HARNESS_CODE = 12 << 10
KERNEL_CODE = 3 << 10
LAYER_CODE = 192
"""Generous allowances for the harness, for each distinct kernel, and for each layer's call and parameters."""
MOST_TEST_FRAMES = 16


def with_external_flash(program: Program, options: Options) -> Program:
    """The arrays that are read most often stay inside the chip, as far as the code leaves room for them."""
    board = options.hardware
    if not board or not board.external_flash:
        return program
    kernels = {step.kernel for step in program.steps}
    schedules = sum(3 * len(chain.calls) for chain in program.chains)
    room = board.flash_bytes - HARNESS_CODE - KERNEL_CODE * len(kernels) - LAYER_CODE * len(program.steps) - schedules
    reads = reads_per_byte(program.instructions)
    if program.weight_bytes + _test_bytes(program) * options.self_test <= room:
        return program
    external = {b""}  # so that the self-test's data goes outside even if no weight does
    for contents in sorted(reads, key=lambda each: (-reads[each], len(each))):
        if (size := round_up(len(contents), 4)) <= room:
            room -= size
        else:
            external.add(contents)
    return replace(program, external_arrays=frozenset(external))


def _test_bytes(program: Program) -> int:
    frames = MOST_TEST_FRAMES if program.state_bytes else 1
    return frames * sum(tensor.nbytes for tensor in (*program.inputs, *program.outputs))
