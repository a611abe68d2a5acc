"""The CPUs that mcucc compiles for, as cpus.toml describes them."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any


class Isa(StrEnum):
    """A set of kernels for one instruction set, named as its folder of runtime_c/."""

    PORTABLE = "portable"
    GENERIC = "generic"
    THUMB = "thumb"
    DSP = "dsp"
    HELIUM = "helium"
    FPU = "fpu"


@dataclass(frozen=True, eq=False)
class Architecture:
    """What the CPUs of one maker's design share: their tools, and how the preprocessor recognises them."""

    name: str
    title: str
    condition: str = ""
    """A preprocessor expression that is true on these CPUs. It is empty if any CPU will do."""
    pointer_bytes: int = 4
    """The most that a pointer takes, for kernels that keep some in scratch memory."""
    start_up: Sequence[str] = ()
    """The files of boards/harness/ that start the core, count its cycles and catch its faults."""
    gcc: Sequence[str] = ()
    """The names that GCC goes by, the commonest first."""
    gcc_package: str = ""
    """Debian's name for it, like `qemu_package`."""
    gcc_link_flags: str = ""
    qemu: str = ""
    qemu_package: str = ""


@dataclass(frozen=True)
class Feature:
    """Instructions that a CPU's kernels need, and that other CPUs of its architecture lack."""

    name: str
    condition: str
    """A preprocessor expression that is true if the C compiler may use them."""
    fallback: str
    """The best `--cpu` for a chip without them."""


@dataclass(frozen=True)
class CompilerFlags:
    """How each toolchain is told of a CPU with one kind of floating-point unit."""

    gcc: str
    zig: str
    """Every feature is spelt out, or Zig silently uses soft float and no Helium."""


@dataclass(frozen=True, eq=False)
class Cpu:
    name: str
    architecture: Architecture
    kernels: tuple[Isa, ...]
    """The kernel sets that it runs, best first. The portable set is always the last."""
    fpus: Mapping[str, CompilerFlags] = field(default_factory=dict)
    """By a board file's `fpu`, the default first. mcucc cannot build firmware for a CPU that has none listed."""
    flags: str = ""
    """What an error message tells the user to give their own compiler."""
    feature: Feature | None = None
    has_vtor: bool = False
    """A Cortex-M whose vector table can be moved."""
    may_have_caches: bool = False
    module_code: int = 0
    """How a module's header names it: a Cortex-M by the part number in its CPUID register. 0 if it has no modules."""


def _read_cpus() -> dict[str, Cpu]:
    table = tomllib.loads(Path(__file__).with_name("cpus.toml").read_text(encoding="utf-8"))
    architectures = {name: Architecture(name, **row) for name, row in table["architectures"].items()}

    def cpu(name: str, row: dict[str, Any]) -> Cpu:
        row["architecture"] = architectures[row["architecture"]]
        row["kernels"] = (*map(Isa, row.get("kernels", ())), Isa.PORTABLE)
        row["fpus"] = {fpu: CompilerFlags(**flags) for fpu, flags in row.get("fpus", {}).items()}
        row["feature"] = Feature(**row["feature"]) if "feature" in row else None
        return Cpu(name, **row)

    return {name: cpu(name, row) for name, row in table["cpus"].items()}


CPUS = _read_cpus()
