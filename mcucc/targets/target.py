"""What a model is compiled for: a CPU, and what to favour on it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum

from mcucc.targets.board import Board, FlashTiming
from mcucc.targets.cpu import CPUS, Cpu, Isa

__all__ = ["Goal", "Isa", "Target"]


class Goal(StrEnum):
    SPEED = "speed"
    RAM = "ram"
    FLASH = "flash"


@dataclass(frozen=True)
class Target:
    cpu: str = "host"
    goal: Goal = Goal.SPEED
    clock_mhz: int | None = None
    flash: FlashTiming = FlashTiming()
    """Like the clock, that of the board which `--board` or `--tune` names. By default it never waits."""
    fpu: str | None = None
    """That board's too. Without a board, a CPU that can have a floating-point unit is taken to have one."""

    def on(self, board: Board) -> Target:
        return replace(self, cpu=board.cpu, clock_mhz=board.clock_mhz, flash=board.flash_timing, fpu=board.fpu)

    @property
    def has_fpu(self) -> bool:
        return any(fpu != "none" for fpu in ([self.fpu] if self.fpu else self.processor.fpus))

    @property
    def processor(self) -> Cpu:
        return CPUS[self.cpu]

    @property
    def isas(self) -> tuple[Isa, ...]:
        """The kernel sets that the CPU runs, best first."""
        return self.processor.kernels
