"""Steps as C calls, in values that the templates lay out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mcucc.emit.constants import Constants
from mcucc.emit.library import Library
from mcucc.emit.literals import number
from mcucc.ir import Array, Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import (
    Access,
    Argument,
    Branch,
    Chain,
    Field,
    FirstRow,
    Instruction,
    Kernel,
    Loop,
    Read,
    ReadRows,
    ReadValue,
    ReadWindow,
    RowCount,
    Scratch,
    Step,
    WriteRows,
)
from mcucc.kernels.common.copy import COPY

FILL = Kernel("portable/core/fill_bytes")


@dataclass(frozen=True)
class Call:
    index: int
    step: Step
    function: str
    fields: dict[str, str | list[str]]
    """An initialiser for each, or the items of one that has braces."""
    arguments: list[str]
    written: str
    """The pointer and size that a hook is given."""
    kind = "call"

    @property
    def title(self) -> str:
        operators = " + ".join(origin.label for origin in self.step.origins) or "copy"
        reads = ", ".join(str(read.tensor) for read in self.step.reads if not read.tensor.is_constant)
        return f"{operators}: {reads or 'constant'} -> {', '.join(str(write.tensor) for write in self.step.writes)}"


@dataclass(frozen=True)
class Turns:
    """A chain: its table of layer, first row and row count drives a switch."""

    calls: list[Call]
    table: list[tuple[int, int, int]]
    kind = "turns"

    @property
    def type(self) -> str:
        greatest = max(map(max, self.table))
        return "uint8_t" if greatest < 1 << 8 else "uint16_t" if greatest < 1 << 16 else "int32_t"

    @property
    def unused(self) -> list[str]:
        return _unused({"first": r"\bfirst\b", "count": r"\bcount\b"}, self.calls)


@dataclass(frozen=True)
class Control:
    """A loop's condition and body, or a branch's two sides."""

    kind: str
    flag: str
    first: list[Statement]
    second: list[Statement]


Statement = Call | Turns | Control


def _unused(variables: Mapping[str, str], calls: list[Call]) -> list[str]:
    """`variables` gives the pattern by which a use of each is known."""
    text = " ".join(argument for call in calls for argument in call.arguments)
    return [variable for variable, use in variables.items() if not re.search(use, text)]


class Calls:
    def __init__(self, program: Program, library: Library, constants: Constants) -> None:
        self.program, self.library, self.constants = program, library, constants
        self.layers: list[Call] = []
        self.chains: list[Turns] = []
        self.body = self._statements(program.instructions)
        self.reset = [self._reset(variable) for variable in program.variables]

    @property
    def unused(self) -> list[str]:
        """Those of the run's parameters that no layer needs."""
        state = {"state": r"STATE\("} if self.program.state_bytes else {}
        return _unused({"arena": r"ARENA\(", **state}, self.layers)

    def _statements(self, instructions: Iterable[Instruction]) -> list[Statement]:
        statements: list[Statement] = []
        for instruction in instructions:
            match instruction:
                case Step() if not self.program.is_view(instruction):
                    statements.append(self._call(instruction, in_chain=False))
                case Chain(steps, calls):
                    members = [self._call(step, in_chain=True) for step in steps]
                    self.chains.append(Turns(members, [(members[i].index, row, count) for i, row, count in calls]))
                    statements.append(self.chains[-1])
                case Loop(first, flag, second) | Branch(flag, first, second):
                    kind = "loop" if isinstance(instruction, Loop) else "branch"
                    pointer = self._pointer(Read(flag), "condition")
                    statements.append(Control(kind, pointer, self._statements(first), self._statements(second)))
        return statements

    def _call(self, step: Step, *, in_chain: bool) -> Call:
        index = len(self.layers)
        owner = f"layer_{index}"
        fields = {key: self._initialiser(value, f"{owner}_{key}") for key, value in (step.params or {}).items()}
        arguments = [f"&{owner}"] if fields else []
        for argument in step.arguments:
            arguments += self._argument(argument, step, f"{owner}_data", in_chain)
        written = "0, 0"
        if step.writes:
            write = step.writes[0]
            (pointer,) = self._argument(write, step, owner, in_chain)
            size = str(write.nbytes)
            if in_chain and isinstance(write, WriteRows):
                size = f"(size_t)count * {write.nbytes // step.rows}"
            elif in_chain:
                size = f"first + count == {step.rows} ? {size} : 0"
            written = f"{pointer if step.batches == 1 else self._pointer(write, owner)}, {size}"
        self.layers.append(Call(index, step, self.library.use(step.kernel), fields, arguments, written))
        return self.layers[-1]

    def _argument(self, argument: Argument, step: Step, name: str, in_chain: bool) -> Iterator[str]:
        match argument:
            case FirstRow():
                yield "first" if in_chain else "0"
            case RowCount(per_row) if in_chain:
                yield "count" if per_row == 1 else f"count * {per_row}"
            case RowCount(per_row):
                yield str(step.rows * per_row)
            case Scratch():
                yield f"ARENA({self.program.places[argument].offset})"
            case ReadValue():
                yield f"*(const {self.library.name}_s32 *){self._pointer(argument, name)}"
            case Access():
                yield from self._access(argument, step, name, in_chain)
            case _:
                yield self._field(argument, name)

    def _access(self, access: Access, step: Step, name: str, in_chain: bool) -> Iterator[str]:
        place = self.program.places.get(access.tensor)
        ring = place.ring if place else 0
        shift = ""
        if step.batches > 1 and isinstance(access, ReadRows | ReadWindow | WriteRows):
            shift = f" + batch * {access.nbytes // step.batches}"
        elif in_chain and isinstance(access, ReadRows | WriteRows) and ring != 1:
            shift = f" + first{f' % {ring}' if ring else ''} * {access.nbytes // step.rows}"
        yield self._pointer(access, name, shift)
        if isinstance(access, ReadWindow):
            yield str(ring or access.window.height)

    def _pointer(self, access: Access, name: str, shift: str = "") -> str:
        if address := self.program.address(access):
            return f"{address[0].upper()}({f'{address[1]}{shift}'.removeprefix('0 + ')})"
        array = self.constants.name(access.tensor.value, name)
        return f"FLASH((const char *){array} + {access.offset}{shift})" if access.offset or shift else f"FLASH({array})"

    def _field(self, value: Field, name: str) -> str:
        initialiser = self._initialiser(value, name)
        return initialiser if isinstance(initialiser, str) else f"{{{', '.join(initialiser)}}}"

    def _initialiser(self, value: Field, name: str) -> str | list[str]:
        if value is None:
            return "0"
        if isinstance(value, np.ndarray):
            return f"FLASH({self.constants.name(value, name)})"
        if isinstance(value, tuple):
            return [self._field(each, name) for each in value] or ["0"]
        if isinstance(value, Mapping):
            return [f".{key} = {self._field(each, f'{name}_{key}')}" for key, each in value.items()]
        prefix = self.library.name.upper()
        return number(value, f"{prefix}_INFINITY", f"{prefix}_NAN")

    def _reset(self, variable: Tensor) -> tuple[str, list[str]]:
        """A function and its arguments."""
        first: Array = np.full(variable.shape, variable.zero_point, variable.dtype.numpy)
        raw = np.ascontiguousarray(first if variable.data is None else variable.data).ravel()
        target, values = self._pointer(Read(variable), ""), set(raw.tobytes()) or {0}
        if len(values) == 1:
            return self.library.use(FILL), [target, str(values.pop()), str(variable.nbytes)]
        return self.library.use(COPY), [self._field(raw, "first_state"), target, str(variable.nbytes)]
