"""What programs and the commands call."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcucc.compiler import compile_model
from mcucc.emit import render
from mcucc.formats import Source, load
from mcucc.graph import Model
from mcucc.options import Options
from mcucc.output import write_folder
from mcucc.program import Program


@dataclass(frozen=True)
class Build:
    options: Options
    program: Program
    files: dict[str, str | bytes]
    """By their path in the output folder."""

    def write(self, folder: str | os.PathLike[str]) -> None:
        write_folder(Path(folder), self.files)


def build(model: Source | Model, output: str | os.PathLike[str] | None = None, **options: Any) -> Build:
    """Compiles a model, and writes its files if `output` names a folder. `options` are the fields of `Options`."""
    chosen = Options(**options)
    program = compile_model(model if isinstance(model, Model) else load(model), chosen)
    result = Build(chosen, program, dict(render(program, chosen)))
    if output is not None:
        result.write(output)
    return result
