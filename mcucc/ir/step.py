"""A Step is all that the planner and the emitter know about an operator.

It is one call of a C kernel. Its arguments declare which bytes it reads and writes, and how they may overlap.

A Step with `rows` can also be called for any range of its rows, in rising order, with its tensors in ring buffers.
The rows of one call are adjacent for `ReadRows` and `WriteRows`, but not for `ReadWindow`.

A tensor or scratch buffer starts at a multiple of 4 bytes (8 for 64-bit elements), and its rows follow without gaps.
A kernel touches no byte outside them, and expects nothing of what its outputs and scratch held before.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from mcucc.ir import Array, Origin, Tensor
from mcucc.ir.cost import CacheUse, Rereads

CALL_CYCLES = 60
"""A typical cost of a call: passing its arguments, saving and restoring registers, and loading its parameters."""


@dataclass(frozen=True)
class Kernel:
    """A static C function in `runtime_c/SOURCE.h`. If there is a `SOURCE.S`, it is shipped too.

    The source may be a template: `$kernel` stands for the function's name, `$variant` for the variant, and `$key` for
    a binding. A binding that is a Kernel gives that kernel's name, and ships and includes it. `$key__more` stands for
    `${key}_more`, which clang-format would split.
    """

    source: str
    variant: str = ""
    """A suffix that tells the instances of one template apart. Equal variants must have equal bindings."""
    bindings: Mapping[str, Binding] = field(default_factory=dict, hash=False)
    stack: int = 192
    """An upper bound on its stack use, with everything that it calls, under GCC at every level from -Og to -Ofast."""
    code_bytes: int = field(default=0, kw_only=True)
    """An upper bound on its own code, if that depends much on the bindings. Else estimate/kernels.toml has it."""

    @property
    def name(self) -> str:
        """`portable/nn/conv` in variant `s8` is `conv_s8`, and `dsp/conv` is `dsp_conv`. In C it follows `mcucc_`."""
        isa, *_, stem = self.source.split("/")
        return "_".join(filter(None, ["" if isa == "portable" else isa, stem, self.variant]))


Binding: TypeAlias = str | int | Kernel


@dataclass(frozen=True)
class Window:
    """Output row r needs the `size` input rows from `(r * stride - padding) // divisor` on, as far as they exist."""

    height: int
    size: int = 1
    stride: int = 1
    padding: int = 0
    divisor: int = 1
    """For a stride that is a fraction, as in scaling an image."""

    def rows(self, first: int, count: int) -> range:
        start = (first * self.stride - self.padding) // self.divisor
        stop = ((first + count - 1) * self.stride - self.padding) // self.divisor + self.size
        return range(min(max(start, 0), self.height), min(max(stop, 0), self.height))


@dataclass(frozen=True)
class Access:
    """An argument that points to a tensor, wherever that lives: in the arena, in the state or in flash."""

    tensor: Tensor
    offset: int = field(default=0, kw_only=True)
    length: int | None = field(default=None, kw_only=True)
    """With `offset`, it selects some of the tensor's bytes, or all the rest if None. Row-wise accesses take neither."""

    @property
    def nbytes(self) -> int:
        return self.tensor.nbytes - self.offset if self.length is None else self.length


@dataclass(frozen=True)
class Read(Access):
    """The kernel may read any of these bytes, at any time during the call.

    `lead` and `in_place` hold for a call over all rows of a Step that writes one tensor.
    """

    lead: int | None = field(default=None, kw_only=True)
    """The output may overlap this input if it starts at least this many bytes before it. See `forward_lead`."""
    in_place: bool = field(default=False, kw_only=True)
    """The output may start at the very same address, whatever `lead` says."""


@dataclass(frozen=True)
class ReadRows(Read):
    """A pointer to the call's first row, in an input with as many rows as the Step."""


@dataclass(frozen=True)
class ReadWindow(Read):
    """An input that a window slides over, in a ring buffer.

    It becomes two C arguments: a pointer, and the ring's size in rows. Row r is at `pointer + r % ring * row_bytes`.
    """

    window: Window


@dataclass(frozen=True)
class ReadValue(Read):
    """The value of an int32 scalar, in place of a pointer to it."""


@dataclass(frozen=True)
class Write(Access):
    """The kernel writes these bytes. If the Step is split into rows, only its last call does.

    Several Steps may each write a part of one tensor.
    """


@dataclass(frozen=True)
class WriteRows(Write):
    """A pointer to the call's first output row."""


@dataclass(frozen=True)
class Update(Write):
    """The kernel both reads and writes these bytes, as a recurrent layer does with its state."""


@dataclass(frozen=True, eq=False)
class Scratch:
    """Working memory in the arena, which the kernel has to itself during a call."""

    nbytes: int
    alignment: int = 4
    kept: bool = False
    """If set, its contents last from the call for the first rows to the call for the last, as running totals must."""


@dataclass(frozen=True)
class FirstRow:
    """The index of the call's first row."""


@dataclass(frozen=True)
class RowCount:
    """The number of rows in the call, times `per_row` for a kernel that counts pixels or elements."""

    per_row: int = 1


@dataclass(frozen=True)
class PushedRow:
    """A pointer to a row of the model's first input, in the caller's memory. The kernel is called for each row alone.

    Only the first Step of a program can have one. Its scratch buffer says how far the frame has come.
    """


class Table(np.ndarray):
    """A constant array that carries its own description into the generated C. `table` makes one."""

    name = ""
    layout = ""


def table(values: Array, name: str, layout: str) -> Array:
    """Describes a constant for the reader of the generated C.

    `name` follows the layer's number in the array's name, and `layout` becomes the comment above it. Unsigned values
    are taken to be packed bits, and are written in hexadecimal. Any array computed from the result is undescribed.
    """
    described = np.ascontiguousarray(values).view(Table)
    described.name, described.layout = name, layout
    return described


# An array becomes a pointer to a 4-byte-aligned constant, stored once however often it is used, and None a null
# pointer. A tuple becomes an inline array, and a mapping a nested struct.
Field: TypeAlias = "int | float | Array | tuple[Field, ...] | Mapping[str, Field] | None"
Argument: TypeAlias = "Access | Scratch | FirstRow | RowCount | PushedRow | int | float | Array | None"


@dataclass(frozen=True, eq=False)
class Resumable:
    """A form of a Step's kernel that can stop after some pieces of a call's work, and later go on from there.

    After the Step's arguments it takes a number of pieces, and a pointer to a word that counts those it has done. That
    is 0 at the start, and the kernel sets it to 0 at the end. Until then nothing else touches the Step's memory.
    """

    kernel: Kernel
    params: Mapping[str, Field]
    piece_share: float
    """The most that one piece takes of the Step's cycles."""


@dataclass(frozen=True)
class Pauses:
    """A call returns to the caller after every so many pieces. If the Step has batches, it does so after each."""

    pieces: int
    share: float
    """The most that those take of the Step's cycles."""


@dataclass(frozen=True, eq=False)
class Step:
    """One call of a kernel in the generated code."""

    kernel: Kernel
    params: Mapping[str, Field] | None
    """The fields of a `const struct` that is named like the kernel. Its address is the first argument."""
    arguments: tuple[Argument, ...]
    cycles: int
    """The estimated time of one call over all rows. Kernels and plans are compared by it.

    A kernel counts it for its set's own core, without waits for flash. Lowering turns it into the target's cycles.
    """
    macs: int = 0
    rows: int = 0
    """The number of rows that the work can be split into, or 0 if it cannot be split."""
    row_multiple: int = 1
    """Each call's first row must be a multiple of this."""
    partial_cycles: Callable[[int], int] | None = None
    """Estimates a call over a given number of rows. Without it, the time is taken to be proportional to the rows."""
    batches: int = 1
    """The call is repeated this often, and each row-wise argument moves on by its share of the tensor."""
    error: str | None = None
    """If set, the kernel returns false on failure, and the run returns this one of `ERRORS`."""
    is_copy: bool = False
    """If set, it only copies its Read to its Write, so the planner may put both at one address and drop the call."""
    with_more_scratch: Callable[[int], Step | None] | None = None
    """Given a number of scratch bytes, returns a Step for the same work that fits them and may be faster."""
    resumable: Resumable | None = None
    pauses: Pauses | None = None
    """The planner sets this under `--max-step`, and then `kernel` and `params` are the resumable form's."""
    rereads: Rereads = field(default_factory=Rereads)
    inner_cycles: Mapping[str, int] = field(default_factory=dict)
    """The parts of the counted cycles that are spent in inner loops, by the names of their kernels."""
    missed: str = ""
    """For a general kernel, the condition of a faster one that the layer fails."""
    as_counted: Step | None = None
    cache: CacheUse = field(default_factory=CacheUse)
    """Lowering fills these two in, when it turns the cycles into the target's. `as_counted` is the Step before that."""
    origins: tuple[Origin, ...] = ()
    """The operators that it stands for. Lowering fills this in."""

    @property
    def cycles_by_kernel(self) -> Mapping[str, int]:
        """`inner_cycles`, and the rest under the name of its own kernel."""
        return {**self.inner_cycles, self.kernel.name: self.cycles - sum(self.inner_cycles.values())}

    @cached_property
    def reads(self) -> list[Access]:
        return [argument for argument in self.arguments if isinstance(argument, Read | Update)]

    @cached_property
    def writes(self) -> list[Write]:
        return [argument for argument in self.arguments if isinstance(argument, Write)]

    @cached_property
    def scratch(self) -> list[Scratch]:
        return [argument for argument in self.arguments if isinstance(argument, Scratch)]

    @cached_property
    def output(self) -> Tensor:
        return self.writes[0].tensor

    @cached_property
    def takes_pushed_rows(self) -> bool:
        return any(isinstance(argument, PushedRow) for argument in self.arguments)

    def cycles_for(self, rows: int) -> int:
        if rows >= self.rows:
            return self.cycles
        return self.partial_cycles(rows) if self.partial_cycles else self.cycles * rows // self.rows + CALL_CYCLES


@dataclass(frozen=True, eq=False)
class Loop:
    """Runs `condition`, which writes the bool `flag`, then `body` while that is true."""

    condition: tuple[Instruction, ...]
    flag: Tensor
    body: tuple[Instruction, ...]
    trips: int | None = None
    """How many times the body runs, if that is known at compile time."""


@dataclass(frozen=True, eq=False)
class Branch:
    """Runs `then` if the bool `flag` is true, and `otherwise` if it is not."""

    flag: Tensor
    then: tuple[Instruction, ...]
    otherwise: tuple[Instruction, ...]


@dataclass(frozen=True, eq=False)
class Chain:
    """Steps that run interleaved, a few rows at a time. Only the planner makes these."""

    steps: tuple[Step, ...]
    calls: tuple[tuple[int, int, int], ...]
    """The index in `steps`, first row and row count of each call."""


Instruction: TypeAlias = Step | Loop | Branch | Chain

# The codes that a run can return. Firmware depends on their values.
ERRORS = {
    "INDEX": (1, "An index was out of range"),
    "DIVISION": (2, "An integer was divided by zero"),
    "CUSTOM": (3, "A custom operator failed"),
    "PENDING": (4, "No fault: a streaming layer needs more input, and the outputs are not set"),
}


def steps_in(instructions: Iterable[Instruction]) -> Iterator[Step]:
    """Yields every Step, including nested ones, in the order of the generated code."""
    for instruction in instructions:
        match instruction:
            case Step():
                yield instruction
            case Chain():
                yield from instruction.steps
            case Loop():
                yield from steps_in((*instruction.condition, *instruction.body))
            case Branch():
                yield from steps_in((*instruction.then, *instruction.otherwise))


def forward_lead(units: int, read: int, written: int, *, reads_first: bool = True) -> int:
    """Returns the `lead` of a kernel that works through `units` pixels or elements in order.

    For each it reads `read` bytes and writes `written`. With `reads_first`, it has finished with a unit's input
    before it writes any of that unit's output.
    """
    return max(0, units * (written - read)) + (0 if reads_first else read)


def row_count(tensor: Tensor) -> int:
    """Returns the rows into which an elementwise kernel cuts a tensor: an image's height, to match its neighbours."""
    return tensor.shape[1] if tensor.rank >= 3 and tensor.shape[0] == 1 else 1


def constants_in(step: Step) -> Iterator[Array]:
    """Yields the arrays that a Step needs in flash."""

    def arrays(value: Field | Argument) -> Iterator[Array]:
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, Access) and value.tensor.is_constant:
            yield value.tensor.value
        elif isinstance(value, tuple | Mapping):
            for each in value.values() if isinstance(value, Mapping) else value:
                yield from arrays(each)

    for value in (step.params, *step.arguments):
        yield from arrays(value)
