"""What a user can ask of a build."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, get_args

from mcucc.errors import UsageError
from mcucc.graph import Shape
from mcucc.sizes import parse_size
from mcucc.target import CPUS, Goal, Target
from mcucc.toolchain import TOOLCHAINS, Board, load_board

# A header of one of these names in src/ would hide the C library's.
STANDARD_HEADERS = frozenset(
    """alloca assert complex ctype endian errno fcntl features fenv float inttypes iso646 limits locale malloc math
    memory newlib setjmp signal stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib
    stdnoreturn string strings tgmath threads time uchar unistd wchar wctype arm_acle arm_mve""".split()  # noqa: SIM905
)
KEYWORDS = frozenset(
    """auto break case char const continue default do double else enum extern float for goto if inline int long
    register restrict return short signed sizeof static struct switch typedef union unsigned void volatile
    while""".split()  # noqa: SIM905
)


Package: TypeAlias = Literal["arduino", "platformio", "zephyr", "cmsis-pack"]
Labels: TypeAlias = str | os.PathLike[str] | Sequence[str]
"""A file of class names, or the names themselves."""


class BuildOptions(TypedDict, total=False):
    """The keywords of `mcucc.build`, named as on the command line. A size is in bytes, or text like `24k`."""

    cpu: str
    board: str | os.PathLike[str] | None
    toolchain: Literal["gcc", "zig"] | None
    name: str
    optimize: Literal["speed", "ram", "flash"]
    max_ram: int | str | None
    max_flash: int | str | None
    input_shapes: Mapping[str, Shape]
    signature: str | None
    labels: Labels | None
    stepwise: bool
    self_test: bool
    weights_section: str | None
    package: Package | None
    custom_ops: Mapping[str, str]
    custom_sources: Sequence[str | os.PathLike[str]]
    rewrite: bool


@dataclass(frozen=True, kw_only=True)
class Options:
    """`BuildOptions`, checked and complete. Sizes are in bytes."""

    cpu: str = ""
    """By default the board's, or else `host`."""
    board: str | os.PathLike[str] | None = None
    """A built-in board's name, or a TOML file. It adds firmware, and its RAM bounds `max_ram`."""
    toolchain: str | None = None
    name: str = "model"
    optimize: str = Goal.SPEED
    max_ram: int | None = None
    max_flash: int | None = None
    input_shapes: Mapping[str, Shape] = field(default_factory=dict)
    signature: str | None = None
    labels: Labels | None = None
    stepwise: bool = False
    self_test: bool = False
    weights_section: str | None = None
    package: Package | None = None
    custom_ops: Mapping[str, str] = field(default_factory=dict)
    """The name of a C function for each custom operator."""
    custom_sources: Sequence[str | os.PathLike[str]] = ()
    """C files that define them, which are copied to `src/`."""
    rewrite: bool = True
    """False leaves out every pass that a build can do without."""

    def __post_init__(self) -> None:
        _check_name(self.name)
        for function in self.custom_ops.values():
            _check_function(function)
        self._follow_board()
        check_choice("--toolchain", self.toolchain or TOOLCHAINS[0], list(TOOLCHAINS))
        check_choice("--cpu", self.cpu, list(CPUS))
        check_choice("--optimize", self.optimize, list(Goal))
        if self.package is not None:
            check_choice("--package", self.package, list(get_args(Package)))
        if self.weights_section is not None and not re.fullmatch(r"[A-Za-z_.][\w.]*", self.weights_section, re.ASCII):
            raise UsageError(
                f"--weights-section {self.weights_section!r} is no section name. Use letters, digits, _ and dots."
            )

    @staticmethod
    def of(**given: Unpack[BuildOptions]) -> Options:
        values: dict[str, Any] = {**given}
        for key in ("max_ram", "max_flash"):
            if values.get(key) is not None:
                values[key] = parse_size(f"--{key.replace('_', '-')}", str(values[key]))
        return Options(**values)

    def _follow_board(self) -> None:
        board = self.hardware
        if board and self.cpu not in ("", board.cpu):
            raise UsageError(f"Give a board or a CPU, not both: {board.name} has a {board.cpu}.")
        object.__setattr__(self, "cpu", board.cpu if board else self.cpu or "host")
        if board and (self.max_ram is None or self.max_ram > board.model_ram_bytes):
            object.__setattr__(self, "max_ram", board.model_ram_bytes)

    @cached_property
    def hardware(self) -> Board | None:
        return None if self.board is None else load_board(self.board)

    @property
    def target(self) -> Target:
        return Target(self.cpu, Goal(self.optimize))


def check_choice(option: str, value: str, choices: list[str]) -> None:
    if value not in choices:
        nearest = difflib.get_close_matches(value.lower(), choices, n=1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise UsageError(f"{option} {value!r} is none of {', '.join(choices)}.{hint}")


def _check_function(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name in KEYWORDS:
        raise UsageError(f"--custom-op: {name!r} is no C identifier. Write it like --custom-op MyOp=my_function.")
    if re.fullmatch(r"(mcucc|MCUCC)_.*|p|layer|(layer|input|output)_\d.*|inputs|outputs|main", name):
        raise UsageError(f"--custom-op: the generated code has its own use for {name!r}. Choose another name.")


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name in KEYWORDS:
        raise UsageError(f"--name {name!r} is no C identifier. Use letters, digits and _, and begin with a letter.")
    if name.lower() in STANDARD_HEADERS:
        raise UsageError(f"--name {name!r} would hide the standard header <{name.lower()}.h>. Choose another.")
