"""Puts the harness's reports of a failed run into words."""

from __future__ import annotations

import struct

from mcucc.ir.program import Program
from mcucc.ir.step import ERRORS

# By their bit in the Configurable Fault Status Register.
CAUSES = {
    0: "a jump to memory that holds no code",
    8: "a jump to memory that does not exist",
    9: "an access to memory that does not exist",
    10: "a write to memory that does not exist",
    16: "an instruction that this CPU lacks",
    17: "a jump to an even address",
    19: "a floating-point or vector instruction that this CPU lacks",
    24: "an unaligned access",
}
ADDRESS_IS_VALID = 1 << 15

# By the value of a RISC-V core's mcause register, which the harness reports with this bit set.
IS_RISCV = 1 << 31
RISCV_CAUSES = {1: CAUSES[8], 2: CAUSES[16], 4: CAUSES[24], 5: CAUSES[9], 6: CAUSES[24], 7: CAUSES[10]}
RISCV_DATA_FAULTS = range(4, 8)


def layer_name(program: Program, layer: int) -> str:
    """A Step, under the names of the operators that it stands for."""
    return " + ".join(map(str, program.steps[layer].origins)) or f"step {layer}"


def _place(program: Program, layer: int) -> str:
    return f"in {layer_name(program, layer)}" if 0 <= layer < len(program.steps) else "outside the model's layers"


def is_pending(status: int, program: Program) -> bool:
    """An audio front end has taken a hop, and its model is not yet due."""
    return status == ERRORS["PENDING"][0] and program.attachments.framing is not None


def describe_status(status: int, layer: int, program: Program) -> str:
    meaning = dict(ERRORS.values()).get(status, "The model failed")
    return f"{meaning} {_place(program, layer)} (error code {status}). Give --data with inputs that the model accepts."


def describe_fault(report: bytes, program: Program) -> str:
    layer, stack_overflowed, instruction, status, address = struct.unpack("<i4I", report)
    place = _place(program, layer)
    if stack_overflowed:
        return (
            f"The stack overflowed, {place} or before it. The model is allowed {program.stack_bytes:,} bytes. "
            "Look for large local arrays in custom operators, or leave more RAM free with --optimize ram."
        )
    if status & IS_RISCV:
        fault, cause = "an exception", RISCV_CAUSES.get(status ^ IS_RISCV)
        has_address = status ^ IS_RISCV in RISCV_DATA_FAULTS
    else:
        fault, cause = "a HardFault", next((text for bit, text in CAUSES.items() if status >> bit & 1), None)
        has_address = bool(status & ADDRESS_IS_VALID)
    detail = (f", from {cause}" if cause else "") + (f" ({address:#010x})" if has_address else "")
    return (
        f"The CPU took {fault} at {instruction:#010x}, {place}{detail}. Check that the board file's `cpu`, `fpu` "
        "and `ram` match the chip. If they do, look the address up in the .elf file that `mcucc build` writes."
    )
