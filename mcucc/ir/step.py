"""Steps: all that the planner and the emitter know about an operator.

A Step is one call of a C kernel. Its arguments declare which bytes it reads and writes, and how they may overlap.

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

CALL_CYCLES = 60


@dataclass(frozen=True)
class Kernel:
    """A static C function in `runtime_c/SOURCE.h`. If there is a `SOURCE.S`, it is shipped too.

    The source may be a template: `$kernel` stands for the function's name, `$variant` for the variant, and `$key` for
    a binding. A binding that is a Kernel gives that kernel's name, and ships and includes it. `$key__more` stands for
    `${key}_more`, which clang-format would split.
    """

    source: str
    variant: str = ""
    """Tells the instances of one template apart. Equal variants have equal bindings."""
    bindings: Mapping[str, Binding] = field(default_factory=dict, hash=False)
    stack: int = 192
    """An upper bound on its stack use in an optimised build, with everything that it calls."""

    @property
    def name(self) -> str:
        """`portable/nn/conv` in variant `s8` is `conv_s8`, and `dsp/conv` is `dsp_conv`. In C it follows `mcucc_`."""
        isa, *_, stem = self.source.split("/")
        return "_".join(filter(None, ["" if isa == "portable" else isa, stem, self.variant]))


Binding: TypeAlias = str | int | Kernel


@dataclass(frozen=True)
class Window:
    """Output row r needs the `size` input rows from `r * stride - padding` on, as far as they exist."""

    height: int
    size: int = 1
    stride: int = 1
    padding: int = 0

    def rows(self, first: int, count: int) -> range:
        start = first * self.stride - self.padding
        stop = start + (count - 1) * self.stride + self.size
        return range(min(max(start, 0), self.height), min(max(stop, 0), self.height))


@dataclass(frozen=True)
class Access:
    """A pointer to a tensor, wherever it lives: in the arena, in the state or in flash."""

    tensor: Tensor
    offset: int = field(default=0, kw_only=True)
    length: int | None = field(default=None, kw_only=True)
    """In bytes, like `offset`. None runs to the tensor's end. Only plain Read, Write and Update take a part."""

    @property
    def nbytes(self) -> int:
        return self.tensor.nbytes - self.offset if self.length is None else self.length


@dataclass(frozen=True)
class Read(Access):
    """Any of these bytes, at any time.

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
    """Two C arguments: a pointer, and the ring's size in rows. Row r is at `pointer + r % ring * row_bytes`."""

    window: Window


@dataclass(frozen=True)
class ReadValue(Read):
    """The value of an int32 scalar, in place of a pointer to it."""


@dataclass(frozen=True)
class Write(Access):
    """The Step writes here; several Steps may each write their share. With `rows`, the last call does."""


@dataclass(frozen=True)
class WriteRows(Write):
    """A pointer to the call's first output row."""


@dataclass(frozen=True)
class Update(Write):
    """Read and written, as a recurrent layer does with its state."""


@dataclass(frozen=True, eq=False)
class Scratch:
    nbytes: int
    alignment: int = 4
    kept: bool = False
    """It keeps its contents from the call for the first rows to the call for the last, as an accumulator must."""


@dataclass(frozen=True)
class FirstRow:
    """The index of the call's first row."""


@dataclass(frozen=True)
class RowCount:
    """The number of rows in the call, times `per_row` for a kernel that counts pixels or elements."""

    per_row: int = 1


# An array becomes a pointer to a 4-byte-aligned constant, stored once however often it is used, and None a null
# pointer. A tuple becomes an inline array, and a mapping a nested struct.
Field: TypeAlias = "int | float | Array | tuple[Field, ...] | Mapping[str, Field] | None"
Argument: TypeAlias = "Access | Scratch | FirstRow | RowCount | int | float | Array | None"


@dataclass(frozen=True, eq=False)
class Step:
    kernel: Kernel
    params: Mapping[str, Field] | None
    """The fields of a `const struct` that is named like the kernel. Its address is the first argument."""
    arguments: tuple[Argument, ...]
    cycles: int
    """An estimate for one call over all rows, by which kernels and plans are compared."""
    macs: int = 0
    rows: int = 0
    """How many rows it can be split into; 0 if it cannot."""
    row_multiple: int = 1
    """Calls start at a multiple of this row."""
    partial_cycles: Callable[[int], int] | None = None
    """The estimate for a call over this many rows, if that is not simply in proportion."""
    batches: int = 1
    """The call is repeated this often, and each row-wise argument moves on by its share of the tensor."""
    error: str | None = None
    """If set, the kernel returns false on failure, and the run returns this one of `ERRORS`."""
    is_copy: bool = False
    """It only copies its Read to its Write, so the planner may put both at one address and drop the call."""
    with_more_scratch: Callable[[int], Step | None] | None = None
    """Gives a Step for the same work that may be faster, with up to this many bytes of scratch."""
    origins: tuple[Origin, ...] = ()
    """The operators that it stands for. Lowering fills this in."""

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


@dataclass(frozen=True, eq=False)
class Branch:
    flag: Tensor
    then: tuple[Instruction, ...]
    otherwise: tuple[Instruction, ...]


@dataclass(frozen=True, eq=False)
class Chain:
    """Steps that take turns, a few rows at a time. Only the planner makes these."""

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
    """Every Step, nested ones too, in the order of the generated code."""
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
    """The `lead` of a kernel that goes through `units` in order, taking `read` bytes and giving `written` for each.

    With `reads_first`, it has finished with a unit's input before it writes any of that unit's output.
    """
    return max(0, units * (written - read)) + (0 if reads_first else read)


def row_count(tensor: Tensor) -> int:
    """The rows of a tensor, for a kernel that could cut it anywhere: the height of an image, as its neighbours have."""
    return tensor.shape[1] if tensor.rank >= 3 and tensor.shape[0] == 1 else 1


def constants_in(step: Step) -> Iterator[Array]:
    """The arrays that a Step needs in flash."""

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
