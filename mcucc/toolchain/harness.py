"""Lays out the sources of a program that joins a compiled model to the harness."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcucc.emit.fingerprint import fingerprint
from mcucc.emit.harness import model_glue
from mcucc.emit.literals import string
from mcucc.emit.templates import fill
from mcucc.ir.program import Program, Region
from mcucc.targets import BOARDS_FOLDER

PORTABLE_SOURCES = ("harness.c", "demo.c", "model.c")


@dataclass(frozen=True)
class ModelCode:
    """A compiled model and its C."""

    name: str
    program: Program
    files: Mapping[str, str | bytes]
    """By path. Those in `src/` are the model."""

    @cached_property
    def sources(self) -> dict[str, str]:
        return {
            path: text for path, text in sorted(self.files.items()) if path.startswith("src/") and isinstance(text, str)
        }

    @cached_property
    def fingerprint(self) -> bytes:
        return fingerprint(self.program, self.sources)


def write_sources(
    folder: Path,
    code: ModelCode,
    macros: Mapping[str, object],
    samples: Sequence[bytes],
    in_second_ram: Region | None = None,
) -> list[str]:
    """Returns the compiler's arguments for all but the CPU's and the board's own code."""
    harness = folder / "harness"
    shutil.copytree(BOARDS_FOLDER / "harness", harness, copy_function=shutil.copyfile)
    harness.chmod(0o700)  # it took the mode of the installed folder, which may be read-only
    glue = model_glue(code.name, code.program, code.fingerprint)
    model = fill(
        "firmware/model.c",
        name=code.name,
        program=code.program,
        glue=glue,
        samples=samples,
        in_second_ram=in_second_ram,
    )
    config = fill("firmware/config.h", macros={"MODEL_NAME": string(code.name), **macros})
    (harness / "model.c").write_text(model, encoding="utf-8")
    (harness / "config.h").write_text(config, encoding="utf-8")
    return [
        f"-D{code.name.upper()}_HOOKS",
        *write_model(folder, code),
        *(f"harness/{name}" for name in PORTABLE_SOURCES),
    ]


def write_model(folder: Path, code: ModelCode) -> list[str]:
    """Writes `src/`, and returns the files to compile."""
    (folder / "src").mkdir()
    for path, text in code.sources.items():
        # Without it, the symbol table names the compiler's temporary file, and no two builds are alike.
        title = f".file {string(path)}\n" if path.endswith(".S") else ""
        (folder / path).write_text(title + text, encoding="utf-8")
    portable_harness = f"src/{code.name}_harness.c"  # of --harness; it would define the hooks a second time
    return [path for path in code.sources if path.endswith((".c", ".S")) and path != portable_harness]
