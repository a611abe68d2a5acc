"""Finds a C compiler and runs it."""

from __future__ import annotations

import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mcucc.targets.cpu import CPUS
from mcucc.util.errors import ToolError

TOOLCHAINS = ("gcc", "zig")
ZIG = (sys.executable, "-m", "ziglang", "cc")
TIME_LIMIT_SECONDS = 1800

CODE_FLAGS = ("-std=c99", "-ffp-contract=off")
FIRMWARE_FLAGS = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")


@dataclass(frozen=True)
class Compiler:
    name: str
    command: tuple[str, ...]
    code_flags: tuple[str, ...]
    """The flags that decide how fast the code is."""
    other_flags: tuple[str, ...] = ()
    """They follow the sources, as libraries must."""

    def run(self, arguments: Sequence[str], folder: Path) -> None:
        command = [*self.command, *self.code_flags, *arguments, *self.other_flags]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=TIME_LIMIT_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ToolError(f"Cannot run {self.name}: {error}") from None
        if done.returncode:
            raise ToolError(f"{self.name} failed:\n{done.stderr.decode(errors='replace')[-4000:].rstrip()}")


def cross_compiler(cpu: str, fpu: str, toolchain: str | None, level: str, entry: str = "reset_handler") -> Compiler:
    """The toolchain that is named, else GCC if it is on PATH, else Zig. What `entry` does not reach is dropped."""
    flags, architecture = CPUS[cpu].fpus[fpu], CPUS[cpu].architecture
    linking = (*FIRMWARE_FLAGS, f"-Wl,-e,{entry}")
    for name in architecture.gcc if toolchain != "zig" else ():
        if gcc := shutil.which(name):
            link_flags = (*linking, *architecture.gcc_link_flags.split())
            return Compiler(name, (gcc,), (*flags.gcc.split(), level, *CODE_FLAGS), link_flags)
    if toolchain != "gcc" and _has_zig():
        return Compiler("zig cc", ZIG, (*flags.zig.split(), level, *CODE_FLAGS), (*linking, "-g0"))
    cures = {
        "gcc": f"put {architecture.gcc[0]} on PATH (Debian: {architecture.gcc_package})",
        "zig": "run `pip install ziglang`",
    }
    cure = cures[toolchain] if toolchain else ", or ".join(cures.values())
    raise ToolError(f"Firmware needs a C compiler for {architecture.title}: {cure}.")


def host_compiler(toolchain: str | None = None) -> Compiler:
    if toolchain != "zig" and (cc := shutil.which("cc")):
        return Compiler("cc", (cc,), ("-O2", *CODE_FLAGS), ("-lm",))
    if _has_zig():
        return Compiler("zig cc", ZIG, ("-O2", *CODE_FLAGS), ("-g0", "-lm"))
    raise ToolError("Running a model on this computer needs a C compiler: put cc on PATH, or `pip install ziglang`.")


def _has_zig() -> bool:
    return importlib.util.find_spec("ziglang") is not None
