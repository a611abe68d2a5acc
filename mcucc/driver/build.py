"""A compiled model, with the files of its output folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mcucc.driver.external_flash import with_external_flash
from mcucc.driver.flash_budget import SELF_TEST, check_flash
from mcucc.driver.labels import with_labels
from mcucc.driver.module_slot import check_slot
from mcucc.driver.options import Options
from mcucc.driver.output import write_folder
from mcucc.driver.ram_budget import compile_within_ram
from mcucc.driver.remedies import flash_remedies
from mcucc.emit import render
from mcucc.emit.self_test import SelfTest
from mcucc.formats import Source, load
from mcucc.ir import Array, Model
from mcucc.ir.program import Program
from mcucc.toolchain.firmware import Firmware, build_firmware
from mcucc.toolchain.harness import ModelCode
from mcucc.toolchain.module import Module, build_module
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
    module: Module | None = None

    def __repr__(self) -> str:
        sizes = f"{self.constant_bytes:,} bytes of constants, {self.ram_bytes:,} of RAM"
        return f"<Build of {self.options.name} for {self.options.cpu}: {sizes}>"

    @property
    def arena_bytes(self) -> int:
        return self.program.arena_bytes

    @property
    def far_bytes(self) -> int:
        """0 unless the model's functions take a far block."""
        return self.program.far_bytes

    @property
    def state_bytes(self) -> int:
        return self.program.state_bytes

    @property
    def ram_bytes(self) -> int:
        """Arena, far block, state and the allowance for the stack."""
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
        code_bytes = firmware.flash_bytes + len(firmware.external) - self.constant_bytes
        code = {"code, with the harness": code_bytes, SELF_TEST: self.self_test_bytes}
        check_flash(self.model, self.program, self.options, code, needs="needs")
        return firmware

    def with_firmware(self, demo_inputs: Sequence[Array] | None = None) -> Build:
        """The same build with its board's firmware among its files, if mcucc builds that itself."""
        if not self.options.builds_firmware:
            return self
        firmware = self.make_firmware(demo_inputs)
        return replace(self, files=self.files | firmware.files(self.options.name), firmware=firmware)

    def with_module(self) -> Build:
        """The same build with its module and the loader among its files, if the options ask for one."""
        if (address := self.options.module) is None:
            return self
        check_slot(address, self.constant_bytes, self.options, "needs over")  # before the linker can complain
        module = build_module(self.code, address, self.options, self.options.toolchain)
        check_slot(address, len(module.bin), self.options)
        return replace(self, files=self.files | module.files(self.options.name), module=module)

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


def compile_within_budget(model: Model, options: Options) -> Program:
    return with_external_flash(with_labels(compile_within_ram(model, options), options.labels), options)
