"""Lays out the sources of a program that joins a compiled model to the harness."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcucc.emit.fingerprint import fingerprint
from mcucc.emit.literals import string
from mcucc.emit.templates import fill
from mcucc.ir import Tensor
from mcucc.ir.program import Program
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


def write_sources(folder: Path, code: ModelCode, macros: Mapping[str, object], samples: Sequence[bytes]) -> list[str]:
    """Returns the compiler's arguments for all but the CPU's and the board's own code."""
    harness = folder / "harness"
    shutil.copytree(BOARDS_FOLDER / "harness", harness, copy_function=shutil.copyfile)
    harness.chmod(0o700)  # it took the mode of the installed folder, which may be read-only
    (folder / "src").mkdir()
    glue = fill(
        "firmware/model.c",
        name=code.name,
        inputs=code.program.inputs,
        outputs=code.program.outputs,
        has_state=code.program.state_bytes > 0,
        fingerprint=code.fingerprint,
        samples=samples,
        element=_element,
    )
    config = fill("firmware/config.h", macros={"MODEL_NAME": string(code.name), **macros})
    for path, text in {**code.sources, "harness/model.c": glue, "harness/config.h": config}.items():
        # Without it, the symbol table names the compiler's temporary file, and no two builds are alike.
        title = f".file {string(path)}\n" if path.endswith(".S") else ""
        (folder / path).write_text(title + text, encoding="utf-8")
    compiled = [path for path in code.sources if path.endswith((".c", ".S"))]
    return [f"-D{code.name.upper()}_HOOKS", *compiled, *(f"harness/{name}" for name in PORTABLE_SOURCES)]


def _element(tensor: Tensor) -> str:
    """How the demo prints the tensor: complex numbers as pairs, and other floats than float32 as their bits."""
    dtype = tensor.dtype.numpy
    if dtype.name in ("float32", "complex64"):
        return "4, KIND_FLOAT"
    return f"{min(dtype.itemsize, 8)}, {'KIND_SIGNED' if dtype.kind == 'i' else 'KIND_UNSIGNED'}"
