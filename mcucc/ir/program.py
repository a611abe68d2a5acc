"""A planned model: Steps in the order they run, and an address for everything that they touch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from mcucc.ir import Array, Tensor
from mcucc.ir.attachments import Attachments
from mcucc.ir.step import Access, Branch, Chain, Instruction, Loop, Scratch, Step, constants_in, steps_in


class Region(StrEnum):
    ARENA = "arena"
    FAR = "far"
    """Under `--fast-ram`, what does not fit in the arena."""
    STATE = "state"


@dataclass(frozen=True)
class Place:
    region: Region
    offset: int
    nbytes: int
    ring: int = 0
    """If not 0, only this many rows are held at a time, and row r is in slot `r % ring`."""


@dataclass(frozen=True)
class Buffer:
    """A part of the arena, in use from one layer to another, both included. Buffers of a plan may overlap."""

    name: str
    offset: int
    nbytes: int
    first: int
    last: int
    is_far: bool = False
    """It is in the far block, from whose start its offset then counts."""


@dataclass(frozen=True)
class Program:
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    instructions: tuple[Instruction, ...]
    places: Mapping[Tensor | Scratch, Place]
    """Where each tensor and scratch buffer is. Constants are in flash, and are not listed."""
    buffers: tuple[Buffer, ...]
    """The same places with names and layer numbers, for reports."""
    arena_bytes: int
    state_bytes: int
    alignment: int
    stack_bytes: int
    """What a run needs if GCC compiles it with any optimisation. emit/stack.py has the other cases."""

    far_bytes: int = 0
    """Not 0 if and only if the model's functions take a far block."""
    external_arrays: frozenset[bytes] = frozenset()
    """The contents of the constants that are in a board's external flash."""
    input_keys: Mapping[str, int] = field(default_factory=dict)
    """The signature's names for positions in `inputs`."""
    output_keys: Mapping[str, int] = field(default_factory=dict)
    model_sha256: str = ""
    """The SHA-256 of the model file, in hexadecimal. Empty for a model that was made in memory."""
    attachments: Attachments = Attachments()
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def steps(self) -> list[Step]:
        """The layers, as the generated code numbers them."""
        return [step for step in steps_in(self.instructions) if not self.is_view(step)]

    @property
    def chains(self) -> list[Chain]:
        """Those inside loops and branches too."""
        return list(_chains_in(self.instructions))

    @property
    def row_taker(self) -> Step | None:
        """Under `--input-rows`, the Step that takes the first input from the caller."""
        return next((step for step in self.steps[:1] if step.takes_pushed_rows), None)

    @property
    def pushed_bytes(self) -> int:
        """The size of a frame that arrives in rows. A harness holds one whole, beside the model's own RAM."""
        return self.inputs[0].nbytes if self.row_taker else 0

    @property
    def model_outputs(self) -> tuple[Tensor, ...]:
        """Without that of a word detector."""
        return self.outputs[:-1] if self.attachments.words else self.outputs

    @property
    def variables(self) -> list[Tensor]:
        return [key for key in self.places if isinstance(key, Tensor) and key.is_variable]

    @property
    def ram_bytes(self) -> int:
        return self.arena_bytes + self.far_bytes + self.state_bytes + self.stack_bytes

    @cached_property
    def weight_bytes(self) -> int:
        """The constant arrays, each counted once."""
        arrays: list[Array] = [array for step in self.steps for array in constants_in(step)]
        return sum(map(len, {array.tobytes() for array in arrays}))

    @property
    def external_bytes(self) -> int:
        return sum(map(len, self.external_arrays))

    @property
    def ram_parts(self) -> str:
        """For a message."""
        far = f", far {self.far_bytes:,}" if self.far_bytes else ""
        return f"arena {self.arena_bytes:,}{far}, state {self.state_bytes:,}, stack {self.stack_bytes:,}"

    def address(self, access: Access) -> tuple[Region, int] | None:
        place = self.places.get(access.tensor)
        return (place.region, place.offset + access.offset) if place else None

    def is_view(self, step: Step) -> bool:
        """A copy whose bytes are already where they should be."""
        return step.is_copy and self.address(step.reads[0]) == self.address(step.writes[0])


def _chains_in(instructions: Iterable[Instruction]) -> Iterator[Chain]:
    for instruction in instructions:
        match instruction:
            case Chain():
                yield instruction
            case Loop(first, _, second) | Branch(_, first, second):
                yield from _chains_in((*first, *second))
