"""Builds and runs whole programs around generated code, as a user would."""

import re
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLE = REPOSITORY / "examples/digits"
DIGITS = EXAMPLE / "digits.tflite"

WARNINGS = "-std=c99 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wdouble-promotion -Wcast-align -Werror".split()  # noqa: SIM905
CXX_WARNINGS = [flag for flag in WARNINGS if not flag.startswith("-std=")]
# Newlib then reaches files and the terminal through QEMU.
SEMIHOSTED = ["--specs=rdimon.specs", "-Wl,--section-start=.vectors=0,-u,vectors"]
STARTUP = REPOSITORY / "examples/qemu_startup.c"


def call(folder, *command, status=0, **keywords):
    """Returns what it printed, on both streams."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(list(map(str, command)), cwd=folder, text=True, timeout=900, **streams, **keywords)
    assert done.returncode == status, f"{command[0]} exited {done.returncode}:\n{done.stdout[-4000:]}"
    return done.stdout


def sources(folder):
    return sorted(folder.glob("src/*.[cS]"))


def on_host(folder, main, *flags):
    """`main` is C that may use stdio.h, assert.h, string.h and the header net.h."""
    includes = "".join(f"#include <{header}.h>\n" for header in ("assert", "stdio", "string", "net"))
    (folder / "main.c").write_text(includes + main + "\n")
    call(folder, "gcc", *WARNINGS, "-Isrc", "main.c", *sources(folder), *flags, "-o", "main")
    return call(folder, "./main")


def in_qemu(folder, elf, machine="mps2-an386", qemu="qemu-system-arm"):
    """By default on a Cortex-M4, which suits a program that was linked with STARTUP and SEMIHOSTED."""
    quiet = ["-display", "none", "-nic", "none", "-serial", "null", "-monitor", "none"]
    printed = call(folder, qemu, "-M", *machine.split(), *quiet, "-semihosting", "-kernel", elf)
    return re.sub(r"qemu-system-arm: warning: nic .* has no peer\n", "", printed)
