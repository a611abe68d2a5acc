"""What programs and the commands call."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcucc.compiler import compile_model
from mcucc.emit import render
from mcucc.errors import BudgetError
from mcucc.formats import Source, load
from mcucc.graph import Array, Model
from mcucc.options import Options
from mcucc.output import write_folder
from mcucc.program import Program
from mcucc.toolchain.firmware import Firmware, build_firmware
from mcucc.toolchain.harness import ModelCode


@dataclass(frozen=True)
class Build:
    options: Options
    program: Program
    files: dict[str, str | bytes]
    """By their path in the output folder."""
    firmware: Firmware | None = None

    @property
    def code(self) -> ModelCode:
        return ModelCode(self.options.name, self.program, self.files)

    def make_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Firmware:
        """For the build's board. Left alone, the firmware runs the model on `demo_inputs`, or on a fixed pattern."""
        assert self.options.hardware
        return build_firmware(self.code, self.options.hardware, self.options.toolchain, demo_inputs)

    def write(self, folder: str | os.PathLike[str]) -> None:
        write_folder(Path(folder), self.files)


def build(model: Source | Model, output: str | os.PathLike[str] | None = None, **options: Any) -> Build:
    """Compiles a model, and writes its files if `output` names a folder. `options` are the fields of `Options`."""
    result = generate(model, Options(**options))
    if result.options.hardware:
        firmware = result.make_firmware()
        result = replace(result, files=result.files | firmware.files(result.options.name), firmware=firmware)
    if output is not None:
        result.write(output)
    return result


def generate(model: Source | Model, options: Options) -> Build:
    """All of a build but its firmware, so it needs no C compiler."""
    try:
        program = compile_model(model if isinstance(model, Model) else load(model), options)
    except BudgetError as error:
        if (board := options.hardware) and options.max_ram == board.model_ram_bytes:
            room = f"Of its {board.ram_bytes:,} bytes of RAM, the harness leaves {board.model_ram_bytes:,}."
            raise BudgetError(f"The model does not fit {board.name}. {room} {error}") from None
        raise
    return Build(options, program, dict(render(program, options)))
