"""What a model is compiled for: a CPU, and what to favour on it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from mcucc.targets.board import FlashTiming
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

    @property
    def processor(self) -> Cpu:
        return CPUS[self.cpu]

    @property
    def isas(self) -> tuple[Isa, ...]:
        """The kernel sets that the CPU runs, best first."""
        return self.processor.kernels
