"""What a model is compiled for: a CPU, and what to favour on it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from mcucc.targets import cpu as table
from mcucc.targets.cpu import Cpu, Isa

__all__ = ["CPUS", "Goal", "Isa", "Target"]

CPUS = {name: cpu.kernels for name, cpu in table.CPUS.items()}


class Goal(StrEnum):
    SPEED = "speed"
    RAM = "ram"
    FLASH = "flash"


@dataclass(frozen=True)
class Target:
    cpu: str = "host"
    goal: Goal = Goal.SPEED

    @property
    def processor(self) -> Cpu:
        return table.CPUS[self.cpu]

    @property
    def isas(self) -> tuple[Isa, ...]:
        """The kernel sets that the CPU runs, best first."""
        return self.processor.kernels
