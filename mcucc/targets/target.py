"""The CPUs that mcucc compiles for, and what it optimises."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Isa(StrEnum):
    """An instruction set, named as its folder of runtime_c/."""

    PORTABLE = "portable"
    THUMB = "thumb"
    DSP = "dsp"
    HELIUM = "helium"


class Goal(StrEnum):
    SPEED = "speed"
    RAM = "ram"
    FLASH = "flash"


# The kernel sets that each CPU runs, best first. All of them run the portable set too.
CPUS: dict[str, tuple[Isa, ...]] = {
    "host": (),
    "cortex-m0": (Isa.THUMB,),
    "cortex-m0plus": (Isa.THUMB,),
    "cortex-m3": (Isa.THUMB,),
    "cortex-m4": (Isa.DSP,),
    "cortex-m7": (Isa.DSP,),
    "cortex-m33": (Isa.DSP,),
    "cortex-m55": (Isa.HELIUM, Isa.DSP),
    "cortex-m85": (Isa.HELIUM, Isa.DSP),
}


@dataclass(frozen=True)
class Target:
    cpu: str = "host"
    goal: Goal = Goal.SPEED

    @property
    def isas(self) -> tuple[Isa, ...]:
        return (*CPUS[self.cpu], Isa.PORTABLE)
