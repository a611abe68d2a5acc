"""Estimates how much of each buffer and constant a run touches, to say which deserve the faster memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from mcucc.ir import Tensor
from mcucc.ir.program import Program, Region
from mcucc.ir.repeats import repeats_of
from mcucc.ir.step import Access, Instruction, Scratch, constants_in, steps_in
from mcucc.ir.substitution import Substitutes, substituted

USES_PER_LOAD = 2
"""The kernels work on blocks of about two pixels by two filters, so each value that they load serves two products."""


def bytes_touched(instructions: Sequence[Instruction]) -> Counter[Tensor | Scratch]:
    """Every argument counts once. Products load their operand again: from scratch, if the kernel unpacks it there."""
    touched: Counter[Tensor | Scratch] = Counter()
    for step, repeats in repeats_of(instructions).items():
        accesses = [each for each in step.arguments if isinstance(each, Access) and not each.tensor.is_constant]
        for access in accesses:
            touched[access.tensor] += access.nbytes * repeats.times
        if not accesses:
            continue
        operand = next((each for each in accesses if each in step.reads), accesses[0])
        loads = int(step.macs) * operand.tensor.dtype.itemsize // USES_PER_LOAD
        scratch_bytes = sum(each.nbytes for each in step.scratch)
        if scratch_bytes:
            total = max(loads + operand.nbytes, 2 * scratch_bytes) * repeats.times
            touched.update({each: total * each.nbytes // scratch_bytes for each in step.scratch})
        else:
            touched[operand.tensor] += loads * repeats.times
    return touched


def reads_per_byte(instructions: Sequence[Instruction]) -> dict[bytes, float]:
    """For each constant array, by its contents. A layer reads one for each product, or else for each result."""
    reads: dict[bytes, float] = {}
    for step, repeats in repeats_of(instructions).items():
        arrays = {array.tobytes(): array.size for array in constants_in(step)}
        uses = max([step.macs / USES_PER_LOAD, *(write.tensor.size for write in step.writes)])
        for contents in arrays:
            reads[contents] = reads.get(contents, 0) + max(1, uses / (sum(arrays.values()) or 1)) * repeats.times
    return reads


def far_share(program: Program) -> float:
    """Of the accesses to the arena and the far block."""
    by_region: Counter[Region] = Counter()
    for key, count in bytes_touched(_layers(program)).items() if program.far_bytes else ():
        by_region[program.places[key].region] += count
    return by_region[Region.FAR] / max(by_region[Region.FAR] + by_region[Region.ARENA], 1)


def external_share(program: Program) -> float:
    """Of the reads of constants."""
    reads = reads_per_byte(program.instructions) if program.external_arrays else {}
    total = sum(len(contents) * count for contents, count in reads.items())
    return sum(len(contents) * reads.get(contents, 0) for contents in program.external_arrays) / max(total, 1)


def _layers(program: Program) -> Sequence[Instruction]:
    """Without the copies that are never made."""
    views: Substitutes = {step: () for step in steps_in(program.instructions) if program.is_view(step)}
    return substituted(program.instructions, views)
