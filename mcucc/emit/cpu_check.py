"""What the C compiler must have been told, for code that was generated for a CPU."""

from __future__ import annotations

from typing import NamedTuple

from mcucc.targets.target import CPUS, Isa


class Needs(NamedTuple):
    lacking: str
    """A preprocessor condition under which a Cortex-M will not do."""
    flags: str


def needs(cpu: str) -> Needs | None:
    if cpu == "host":
        return None
    flags = f"-mcpu={cpu} -mthumb"
    if Isa.HELIUM in CPUS[cpu]:
        return Needs("!defined(__ARM_FEATURE_MVE)", f"{flags} and -mfloat-abi=hard or softfp")
    if Isa.DSP in CPUS[cpu]:
        return Needs("!defined(__ARM_FEATURE_DSP)", flags)
    return Needs("__ARM_ARCH_ISA_THUMB < 2" if cpu == "cortex-m3" else "", flags)
