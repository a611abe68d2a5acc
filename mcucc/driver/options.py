"""What a user can ask of a build."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Unpack, get_args

from mcucc.emit.options import CodeOptions, Package
from mcucc.formats.data.labels import Labels
from mcucc.ir import Shape
from mcucc.sensors.options import SensorKeywords, SensorOptions
from mcucc.targets import Board, load_board
from mcucc.targets.cpu import CPUS
from mcucc.targets.target import Goal, Target
from mcucc.toolchain.compilers import TOOLCHAINS
from mcucc.toolchain.module import check_address
from mcucc.util.c_names import check_function, check_name, check_section
from mcucc.util.choices import choose
from mcucc.util.errors import UsageError
from mcucc.util.sizes import parse_address, parse_cycles, parse_size

CHOICES: dict[str, Collection[str]] = {
    "cpu": CPUS,
    "toolchain": TOOLCHAINS,
    "optimize": list(Goal),
    "package": get_args(Package),
}


class BuildOptions(SensorKeywords, total=False):
    """The keywords of `mcucc.build`, named as on the command line. A size is in bytes, or text like `24k`."""

    cpu: str
    board: str | os.PathLike[str] | None
    tune: str | os.PathLike[str] | None
    toolchain: Literal["gcc", "zig"] | None
    name: str
    optimize: Literal["speed", "ram", "flash"]
    max_ram: int | str | None
    max_flash: int | str | None
    fast_ram: int | str | None
    input_shapes: Mapping[str, Shape]
    channels_last: bool
    signature: str | None
    labels: Labels | None
    stepwise: bool
    max_step: int | str | None
    input_rows: bool
    module: int | str | None
    single_file: bool
    harness: bool
    self_test: bool
    weights_section: str | None
    package: Package | None
    custom_ops: Mapping[str, str]
    custom_sources: Sequence[str | os.PathLike[str]]
    rewrite: bool


@dataclass(frozen=True, kw_only=True)
class Options(SensorOptions, CodeOptions):
    """`BuildOptions`, checked and complete. Sizes are in bytes."""

    board: str | os.PathLike[str] | None = None
    """A built-in board's name, or a TOML file. It adds firmware or a package, and its RAM bounds `max_ram`."""
    tune: str | os.PathLike[str] | None = None
    """Likewise a board, but only its clock and the speed of its flash count."""
    toolchain: str | None = None
    max_ram: int | None = None
    max_flash: int | None = None
    input_shapes: Mapping[str, Shape] = field(default_factory=dict)
    channels_last: bool = False
    signature: str | None = None
    labels: Labels | None = None
    rewrite: bool = True
    """False leaves out every pass that a build can do without."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.name)
        for function in self.custom_ops.values():
            check_function(function)
        if self.weights_section is not None:
            check_section(self.weights_section)
        if self.board is not None and self.tune is not None:
            raise UsageError("Give --board or --tune, not both: a build for a board is tuned for it.")
        object.__setattr__(self, "stepwise", self.stepwise or self.max_step is not None)
        if self.input_rows and self.stepwise:
            other = "--stepwise" if self.max_step is None else "--max-step"
            raise UsageError(f"Give --input-rows or {other}, not both: the last row's call must finish the run.")
        if self.audio is not None and self.input_rows:
            raise UsageError("Give --audio or --input-rows, not both: sound arrives a hop at a time already.")
        if self.audio is not None and self.self_test:
            raise UsageError("Give --audio or --self-test, not both: the flash would have to hold a whole clip.")
        object.__setattr__(self, "cpu", self.cpu or (self.tuned_for.cpu if self.tuned_for else "host"))
        for key, choices in CHOICES.items():
            if (word := getattr(self, key)) is not None:
                # Arm writes Cortex-M0+.
                object.__setattr__(self, key, choose(f"--{key}", word.replace("+", "plus"), choices))
        if self.hardware:
            self._follow(self.hardware)
        if self.module is not None:
            check_address(self.module, self)

    @staticmethod
    def of(**given: Unpack[BuildOptions]) -> Options:
        values: dict[str, Any] = {**given}
        for key in ("max_ram", "max_flash", "fast_ram"):
            if values.get(key) is not None:
                values[key] = parse_size(f"--{key.replace('_', '-')}", str(values[key]))
        if values.get("max_step") is not None:
            values["max_step"] = parse_cycles("--max-step", str(values["max_step"]))
        if values.get("module") is not None:
            values["module"] = parse_address("--module", str(values["module"]))
        return Options(**values)

    def for_host(self) -> Options:
        """Those that decide what the model computes, without those that are about a chip or its firmware."""
        chip: dict[str, Any] = dict.fromkeys(("board", "tune", "max_ram", "max_flash", "weights_section", "package"))
        chip |= dict.fromkeys(("stepwise", "input_rows", "self_test", "harness"), False)
        return replace(self, **chip, cpu="host", optimize=Goal.SPEED, fast_ram=None, max_step=None, module=None)

    def _follow(self, board: Board) -> None:
        if self.cpu != board.cpu:
            raise UsageError(f"Give a board or a CPU, not both: {board.name} has a {board.cpu}.")
        room = board.model_ram_bytes + board.added_ram_bytes
        if self.max_ram is None or self.max_ram > room:
            object.__setattr__(self, "max_ram", room)
        if board.kit:
            object.__setattr__(self, "package", self.package or board.kit.package)
            object.__setattr__(self, "harness", True)

    @cached_property
    def hardware(self) -> Board | None:
        return None if self.board is None else load_board(self.board)

    @property
    def builds_firmware(self) -> bool:
        """A board with a kit gets a package instead, which its maker's tools build."""
        return bool(self.hardware and self.hardware.support)

    @cached_property
    def tuned_for(self) -> Board | None:
        return self.hardware if self.tune is None else load_board(self.tune)

    @property
    def target(self) -> Target:
        board = self.tuned_for
        return super().target.on(board) if board else super().target
