"""What programs and the commands call."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from mcucc.compiler import choose_signature, compile_model
from mcucc.emit import render
from mcucc.emit.self_test import SelfTest
from mcucc.errors import BudgetError, ModelError
from mcucc.flash_budget import check_flash
from mcucc.formats import Source, load
from mcucc.graph import Array, Model
from mcucc.labels import with_labels
from mcucc.options import BuildOptions, Options
from mcucc.output import write_folder
from mcucc.program import Program
from mcucc.report import Report
from mcucc.target import Goal

if TYPE_CHECKING:
    from mcucc.toolchain.firmware import Firmware
    from mcucc.toolchain.harness import ModelCode

ASSUMED_CPU = "cortex-m4"


@dataclass(frozen=True, repr=False)
class Build:
    """A compiled model. Sizes are in bytes."""

    options: Options
    program: Program
    files: dict[str, str | bytes]
    """By their path in the output folder."""
    firmware: Firmware | None = None
    self_test_bytes: int = 0

    def __repr__(self) -> str:
        sizes = f"{self.constant_bytes:,} bytes of constants, {self.ram_bytes:,} of RAM"
        return f"<Build of {self.options.name} for {self.options.cpu}: {sizes}>"

    @property
    def arena_bytes(self) -> int:
        return self.program.arena_bytes

    @property
    def state_bytes(self) -> int:
        return self.program.state_bytes

    @property
    def ram_bytes(self) -> int:
        """Arena, state and the allowance for the stack."""
        return self.program.ram_bytes

    @property
    def weight_bytes(self) -> int:
        return self.program.weight_bytes

    @property
    def constant_bytes(self) -> int:
        """The weights, and the self-test's data."""
        return self.weight_bytes + self.self_test_bytes

    @property
    def notes(self) -> tuple[str, ...]:
        return self.program.notes

    @property
    def code(self) -> ModelCode:
        from mcucc.toolchain.harness import ModelCode

        return ModelCode(self.options.name, self.program, self.files)

    def make_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Firmware:
        """For the build's board. Left alone, the firmware runs the model on `demo_inputs`, or on a fixed pattern."""
        from mcucc.toolchain.firmware import build_firmware

        firmware = build_firmware(self.code, self.options, demo_inputs)
        code = {"code, with the harness": firmware.flash_bytes - self.weight_bytes}
        check_flash(self.program, self.options, code, is_firmware=True)
        return firmware

    def with_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Build:
        """The same build with its board's firmware among its files, if it has a board."""
        if not self.options.hardware:
            return self
        firmware = self.make_firmware(demo_inputs)
        return replace(self, files=self.files | firmware.files(self.options.name), firmware=firmware)

    def write(self, folder: str | os.PathLike[str]) -> None:
        write_folder(Path(folder), self.files)


def build(
    model: Source | Model, output: str | os.PathLike[str] | None = None, **options: Unpack[BuildOptions]
) -> Build:
    """Compiles a model, given as a path, as a file's bytes or loaded, and writes its files if `output` is a folder."""
    result = generate(model, Options.of(**options)).with_firmware()
    if output is not None:
        result.write(output)
    return result


def inspect(model: Source | Model, **options: Unpack[BuildOptions]) -> Report:
    """Needs no C compiler. A model that is refused or over budget gives a report too, with `reasons`."""
    from mcucc.report.boards import board_fits
    from mcucc.report.gather import as_in_file, with_program

    is_assumed = not (options.get("cpu") or options.get("board"))
    chosen = Options.of(**options | {"cpu": ASSUMED_CPU} if is_assumed else options)
    title = Path(model).name if isinstance(model, str | os.PathLike) else chosen.name
    model = _loaded(model)
    with warnings.catch_warnings(action="ignore"):  # compiling makes the notes
        signature = choose_signature(model, chosen.signature)
    report = as_in_file(title, signature, chosen, cpu_is_assumed=is_assumed)
    reasons = []
    try:
        program = _compiled(model, chosen)
    except ModelError as refusal:
        return replace(report, reasons=refusal.reasons, notes=model.notes)
    except BudgetError as failure:
        reasons.append(str(failure))
        program = _compiled(model, replace(chosen, board=None, optimize=Goal.RAM, max_ram=None))
    try:
        check_flash(program, chosen, {}, is_firmware=False)
    except BudgetError as failure:
        reasons.append(str(failure))
    report = with_program(report, signature.graph, program)
    return replace(report, reasons=tuple(reasons), boards=board_fits(model, program, chosen))


def generate(model: Source | Model, options: Options) -> Build:
    """All of a build but its firmware, so it needs no C compiler."""
    program = _compiled(_loaded(model), options)
    test = _self_test(model, program, options) if options.self_test else None
    test_bytes = test.nbytes if test else 0
    if not options.hardware:
        check_flash(program, options, {"the self-test's data": test_bytes}, is_firmware=False)
    return Build(options, program, render(program, options, test), self_test_bytes=test_bytes)


def _loaded(model: Source | Model) -> Model:
    return model if isinstance(model, Model) else load(model)


def _compiled(model: Model, options: Options) -> Program:
    try:
        return with_labels(compile_model(model, options), options.labels)
    except BudgetError as error:
        if (board := options.hardware) and options.max_ram == board.model_ram_bytes:
            room = f"Of its {board.ram_bytes:,} bytes of RAM, the harness leaves {board.model_ram_bytes:,}."
            raise BudgetError(f"The model does not fit {board.name}. {room}\n{error}") from None
        raise


def _self_test(model: Source | Model, program: Program, options: Options) -> SelfTest:
    from mcucc.verify.self_test import make_self_test

    return make_self_test(model, program, options)
