"""The options that shape the generated code. The driver's `Options` adds the rest, and checks them all."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from mcucc.targets import Board
from mcucc.targets.target import Goal, Target

Package: TypeAlias = Literal["arduino", "platformio", "zephyr", "cmsis-pack", "esp-idf", "pico-sdk"]


@dataclass(frozen=True, kw_only=True)
class CodeOptions:
    cpu: str = ""
    """By default the board's, or else `host`."""
    name: str = "model"
    optimize: str = Goal.SPEED
    stepwise: bool = False
    max_step: int | None = None
    """The most cycles that one step may take. It implies `stepwise`."""
    input_rows: bool = False
    fast_ram: int | None = None
    """The most bytes that the arena may have. The rest goes in a far block."""
    module: int | None = None
    """The flash address for which the model is also linked alone."""
    self_test: bool = False
    single_file: bool = False
    harness: bool = False
    """Adds the serial harness as source."""
    weights_section: str | None = None
    package: Package | None = None
    custom_ops: Mapping[str, str] = field(default_factory=dict)
    """The name of a C function for each custom operator."""
    custom_sources: Sequence[str | os.PathLike[str]] = ()
    """C files that define them, which are copied to `src/`."""

    @property
    def hardware(self) -> Board | None:
        """The board that the code is for. Only the driver's `Options` can name one."""
        return None

    @property
    def section(self) -> str:
        """The linker section of the constants that are not with the code."""
        return self.weights_section or ".external_flash"

    @property
    def target(self) -> Target:
        return Target(self.cpu, Goal(self.optimize))
