"""Steps as C calls, in values that the templates lay out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mcucc.emit.buffers import Buffers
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
    PushedRow,
    Read,
    ReadRows,
    ReadValue,
    ReadWindow,
    RowCount,
    Scratch,
    Step,
    Write,
    WriteRows,
)
from mcucc.kernels.common.copy import COPY
from mcucc.plan.moves import MOVE

FILL = Kernel("portable/core/fill_bytes")


@dataclass(frozen=True)
class Call:
    index: int
    step: Step
    function: str
    fields: dict[str, str | list[str]]
    """The fields of the layer's parameter struct: the initialiser of each, or its items if it has braces."""
    arguments: list[str]
    written: str
    """The pointer and size that a hook is given."""
    reason: str
    """Why a layer that only copies is there. Empty for any other."""
    kind = "call"

    @property
    def title(self) -> str:
        if self.step.takes_pushed_rows:
            return f"a row from the caller -> {self.step.output}"
        operators = " + ".join(origin.label for origin in self.step.origins) or self.step.kernel.name
        reads = ", ".join(str(read.tensor) for read in self.step.reads if not read.tensor.is_constant)
        return f"{operators}: {reads or 'constant'} -> {', '.join(str(write.tensor) for write in self.step.writes)}"


@dataclass(frozen=True)
class ChainLoop:
    """A chain in C: a loop over a table, each row of which gives a layer, its first row and its number of rows."""

    calls: list[Call]
    table: list[tuple[int, int, int]]
    kind = "chain"

    @property
    def type(self) -> str:
        greatest = max(map(max, self.table))
        return "uint8_t" if greatest < 1 << 8 else "uint16_t" if greatest < 1 << 16 else "int32_t"

    @property
    def unused(self) -> list[str]:
        if self.calls[0].step.takes_pushed_rows:
            return []
        return _unused({"first": r"\bfirst\b", "count": r"\bcount\b"}, self.calls)


@dataclass(frozen=True)
class Control:
    """A loop's condition and body, or a branch's two sides."""

    kind: str
    flag: str
    first: list[Statement]
    second: list[Statement]


Statement = Call | ChainLoop | Control


def _unused(variables: Mapping[str, str], calls: list[Call]) -> list[str]:
    """Those of the variables that no call uses. `variables` has a regular expression that finds a use of each."""
    text = " ".join(argument for call in calls for argument in call.arguments)
    return [variable for variable, use in variables.items() if not re.search(use, text)]


class Calls:
    def __init__(self, program: Program, library: Library, constants: Constants) -> None:
        self.program, self.library, self.constants = program, library, constants
        self.buffers = Buffers(program)
        self.layers: list[Call] = []
        self.chains: list[ChainLoop] = []
        self.body = self._statements(program.instructions)
        self.reset = [self._reset(variable) for variable in program.variables]

    @property
    def unused(self) -> list[str]:
        """Those of the run's parameters that no layer needs."""
        state = {"state": r"STATE\("} if self.program.state_bytes else {}
        far = {"far_ram": r"FAR\("} if self.program.far_bytes else {}
        return _unused({"arena": r"ARENA\(", **far, **state}, self.layers)

    def _statements(self, instructions: Iterable[Instruction], inside: str = "") -> list[Statement]:
        """`inside` is the kind of the Control that holds them, if any."""
        statements: list[Statement] = []
        for instruction in instructions:
            match instruction:
                case Step() if not self.program.is_view(instruction):
                    statements.append(self._call(instruction, inside, in_chain=False))
                case Chain(steps, calls):
                    members = [self._call(step, inside, in_chain=True) for step in steps]
                    self.chains.append(ChainLoop(members, [(members[i].index, row, count) for i, row, count in calls]))
                    statements.append(self.chains[-1])
                case Loop(first, flag, second) | Branch(flag, first, second):
                    kind = "loop" if isinstance(instruction, Loop) else "branch"
                    sides = self._statements(first, kind), self._statements(second, kind)
                    statements.append(Control(kind, self._pointer(Read(flag), "condition"), *sides))
        return statements

    def _row_copy(self, step: Step) -> Call:
        """The call that takes row `y` from the caller."""
        (write,), (progress,) = step.writes, step.scratch
        self.buffers.name(progress, "PROGRESS")
        ring, size = self.program.places[write.tensor].ring, write.nbytes // step.rows
        target = self._pointer(write, "", "" if ring == 1 else f" + y{f' % {ring}' if ring else ''} * {size}")
        return Call(0, step, self.library.use(step.kernel), {}, ["row", target, str(size)], f"{target}, {size}", "")

    def _call(self, step: Step, inside: str, *, in_chain: bool) -> Call:
        if step.takes_pushed_rows:
            self.layers.append(self._row_copy(step))
            return self.layers[-1]
        index = len(self.layers)
        owner = f"layer_{index}"
        fields = {key: self._initialiser(value, f"{owner}_{key}") for key, value in (step.params or {}).items()}
        arguments = [f"&{owner}"] if fields else []
        for argument in step.arguments:
            arguments += self._argument(argument, step, f"{owner}_data", in_chain)
        if step.pauses and step.batches == 1:
            arguments += [str(step.pauses.pieces), "&cursor->piece"]
        written = "0, 0"
        if step.writes:
            write = step.writes[0]
            (pointer,) = self._argument(write, step, owner, in_chain)
            size = str(write.nbytes)
            if in_chain and isinstance(write, WriteRows):
                size = f"(size_t)count * {write.nbytes // step.rows}"
            elif in_chain:
                size = f"first + count == {step.rows} ? {size} : 0"
            if step.pauses:
                size = f"cursor->piece != 0u ? 0 : {size}"
            written = f"{pointer if step.batches == 1 else self._pointer(write, owner)}, {size}"
        reason = self._reason_for_copy(step, inside) if step.kernel in (COPY, MOVE) else ""
        self.layers.append(Call(index, step, self.library.use(step.kernel), fields, arguments, written, reason))
        return self.layers[-1]

    def _reason_for_copy(self, step: Step, inside: str) -> str:
        """The planner drops a copy if both sides can have one address. This says why they could not."""
        source, target = step.reads[0].tensor, step.output
        reasons = (
            (step.kernel == MOVE, "Makes room below the tensor, so that the next layer can write its output over it."),
            (source is target, "Drops the oldest values, to make room for new ones."),
            (target.is_variable, "Keeps the value in the state, since the arena does not last until the next run."),
            (source.is_constant, "Brings a constant from flash into the arena."),
            (source.is_variable, "Takes the value out of the state, which may change while the value is in use."),
            (inside == "loop" and not step.origins, "Hands a value on to the loop's next iteration."),
            (inside == "branch" and not step.origins, "Puts the result where both sides of the branch leave theirs."),
        )
        otherwise = "The two cannot share an address: one changes later, is unaligned or is part of another tensor."
        return next((reason for holds, reason in reasons if holds), otherwise)

    def _argument(self, argument: Argument, step: Step, name: str, in_chain: bool) -> Iterator[str]:
        match argument:
            case FirstRow():
                yield "first" if in_chain else "0"
            case RowCount(per_row) if in_chain:
                yield "count" if per_row == 1 else f"count * {per_row}"
            case RowCount(per_row):
                yield str(step.rows * per_row)
            case PushedRow():
                yield "row"
            case Scratch():
                yield f"{self.program.places[argument].region.upper()}({self._buffer(argument, 'SCRATCH')})"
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
        if place := self.program.places.get(access.tensor):
            buffer = self._buffer(access.tensor, "OUTPUT" if isinstance(access, Write) else "INPUT")
            return f"{place.region.upper()}({buffer}{f' + {access.offset}' if access.offset else ''}{shift})"
        array = self.constants.name(access.tensor.value, name)
        return f"FLASH((const char *){array} + {access.offset}{shift})" if access.offset or shift else f"FLASH({array})"

    def _buffer(self, buffer: Tensor | Scratch, role: str) -> str:
        return self.buffers.name(buffer, f"LAYER_{len(self.layers)}_{role}")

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
        """The function that gives a variable its first value, and the call's arguments."""
        first: Array = np.full(variable.shape, variable.zero_point, variable.dtype.numpy)
        raw = np.ascontiguousarray(first if variable.data is None else variable.data).ravel()
        target, values = self._pointer(Read(variable), ""), set(raw.tobytes()) or {0}
        if len(values) == 1:
            return self.library.use(FILL), [target, str(values.pop()), str(variable.nbytes)]
        return self.library.use(COPY), [self._field(raw, "first_state"), target, str(variable.nbytes)]
