"""The CPU that `NAME_cpu.h` holds the user's C compiler to."""

from mcucc.targets.cpu import CPUS, Cpu


def needs(cpu: str) -> Cpu:
    return CPUS[cpu]
