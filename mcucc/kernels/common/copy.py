"""Contiguous copies, which the planner turns into views where it can."""

from __future__ import annotations

from mcucc.ir import Tensor
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Write

COPY = Kernel("portable/core/copy", stack=56)
LONGEST_SHORT_RUN = 16
"""In bytes. A kernel that copies many such runs is compiled for their length."""


def run_cycles(nbytes: int, unit: int) -> int:
    """For `mcucc_copy_run` with a length that is no constant. An unaligned word takes longer."""
    return 12 + nbytes * {4: 15, 2: 19, 1: 23}[min(unit, 4)] // 16


def copy(
    source: Tensor, target: Tensor, *, nbytes: int | None = None, source_offset: int = 0, target_offset: int = 0
) -> Step:
    """By default, as many bytes as the smaller tensor has."""
    length = min(source.nbytes, target.nbytes) if nbytes is None else nbytes
    read = Read(source, offset=source_offset, length=length, lead=0)
    write = Write(target, offset=target_offset, length=length)
    return Step(COPY, None, (read, write, length), cycles=CALL_CYCLES + length, is_copy=True)
