"""A compiled model, with the files of its output folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mcucc.driver.compiler import compile_model
from mcucc.driver.flash_budget import SELF_TEST, check_flash
from mcucc.driver.labels import with_labels
from mcucc.driver.options import Options
from mcucc.driver.output import write_folder
from mcucc.driver.remedies import flash_remedies, ram_remedies
from mcucc.emit import render
from mcucc.emit.self_test import SelfTest
from mcucc.formats import Source, load
from mcucc.ir import Array, Model
from mcucc.ir.program import Program
from mcucc.plan.over_budget import OverBudget
from mcucc.toolchain.firmware import Firmware, build_firmware
from mcucc.toolchain.harness import ModelCode
from mcucc.util.errors import BudgetError


@dataclass(frozen=True, repr=False)
class Build:
    """A compiled model. Sizes are in bytes."""

    model: Model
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
        return ModelCode(self.options.name, self.program, self.files)

    def make_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Firmware:
        """For the build's board. Left alone, the firmware runs the model on `demo_inputs`, or on a fixed pattern."""
        board = self.options.hardware
        assert board
        try:
            firmware = build_firmware(self.code, board, self.options, self.options.toolchain, demo_inputs)
        except BudgetError as error:  # The plan has kept to the RAM, so it is flash that lacks.
            remedies = flash_remedies(self.model, self.program, self.options, self.self_test_bytes)
            raise BudgetError(f"{error}\n{remedies}") from None
        code = {"code, with the harness": firmware.flash_bytes - self.constant_bytes, SELF_TEST: self.self_test_bytes}
        check_flash(self.model, self.program, self.options, code, needs="needs")
        return firmware

    def with_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Build:
        """The same build with its board's firmware among its files, if mcucc builds that itself."""
        if not self.options.builds_firmware:
            return self
        firmware = self.make_firmware(demo_inputs)
        return replace(self, files=self.files | firmware.files(self.options.name), firmware=firmware)

    def write(self, folder: str | os.PathLike[str]) -> None:
        write_folder(Path(folder), self.files)


def emit_build(model: Model, program: Program, options: Options, self_test: SelfTest | None = None) -> Build:
    """All of a build but its firmware, so it needs no C compiler."""
    test_bytes = self_test.nbytes if self_test else 0
    if not options.builds_firmware:
        check_flash(model, program, options, {SELF_TEST: test_bytes}, needs=None)
    return Build(model, options, program, render(program, options, self_test), self_test_bytes=test_bytes)


def loaded(model: Source | Model) -> Model:
    return model if isinstance(model, Model) else load(model)


def title_of(model: Source | Model, fallback: str) -> str:
    """The name of its file, as text even if it is not UTF-8."""
    return os.fsencode(Path(model).name).decode(errors="replace") if isinstance(model, str | os.PathLike) else fallback


def _beside_frame(program: Program, model: Model, options: Options) -> Program:
    """Under `--input-rows`, a board's harness holds a whole frame, which leaves less RAM for the model."""
    board = options.hardware
    if not board or program.ram_bytes <= (room := board.model_ram_bytes - program.pushed_bytes):
        return program
    with suppress(BudgetError):
        return compile_model(model, replace(options, max_ram=room))
    raise BudgetError(
        f"The model alone fits, in {program.ram_bytes:,} bytes, but the harness also holds a whole frame of "
        f"{program.pushed_bytes:,}. For your own firmware, give --tune {board.name} in place of --board."
    )


def compile_within_budget(model: Model, options: Options) -> Program:
    try:
        return with_labels(_beside_frame(compile_model(model, options), model, options), options.labels)
    except BudgetError as error:
        lines = [str(error), *([ram_remedies(model, options)] if isinstance(error, OverBudget) else [])]
        if (board := options.hardware) and options.max_ram == board.model_ram_bytes:
            room = f"Of its {board.ram_bytes:,} bytes of RAM, the harness leaves {board.model_ram_bytes:,}."
            lines.insert(0, f"The model does not fit {board.name}. {room}")
        raise BudgetError("\n".join(lines)) from None
