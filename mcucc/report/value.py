"""What a report holds. Its JSON form has the same names, and sizes are in bytes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from mcucc.ir.program import Buffer


def stacked(buffers: Iterable[Buffer], arena_bytes: int) -> list[Buffer]:
    """With the offsets that they would have if the far block followed the arena."""
    return [replace(each, offset=each.offset + arena_bytes * each.is_far) for each in buffers]


@dataclass(frozen=True)
class Port:
    name: str
    keys: tuple[str, ...]
    """Its names in the signature."""
    type: str
    shape: tuple[int, ...]
    scale: float | None
    zero_point: int | None


@dataclass(frozen=True)
class Layer:
    """One call in the generated code. In a refused model, one operator of the file, with no figures."""

    index: int
    operators: tuple[str, ...]
    """Each with its position in the file."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    kernel: str | None = None
    macs: int | None = None
    """In one run of the model, like `estimated_cycles`: a layer in a loop counts for every trip."""
    estimated_cycles: int | None = None
    weight_bytes: int | None = None
    live_bytes: int | None = None
    """The part of the arena that is in use while it runs."""
    calls: int | None = None
    """How often one run calls it. None if that depends on the data, and then its figures are for one pass."""
    missed: str | None = None
    """If it has a general kernel and takes over a tenth of the time, the condition of a faster one that it fails."""


@dataclass(frozen=True)
class InputRows:
    count: int
    row_bytes: int
    kept: int
    """How many the arena holds at a time."""


@dataclass(frozen=True)
class ModuleNeeds:
    address: int
    fpu: str
    """The floating-point unit that its code uses: none, single or double."""
    estimated_bytes: int
    """The image's length, on the high side."""
    ram_bytes: int
    """What the loader must be given, besides the stack."""


@dataclass(frozen=True)
class BoardFit:
    name: str
    fits: bool
    lacks: Literal["RAM", "flash"] | None
    cpu: str = ""
    clock_mhz: int = 0
    is_chosen: bool = False
    """Whether `--board` or `--tune` names it."""
    estimated_cycles: int | None = None
    """None, like `estimated_ms`, if the model does not fit or the CPU has no model of its timing."""
    estimated_ms: float | None = None


@dataclass(frozen=True)
class Cost:
    """The totals of `Figures`, for comparing a float model with its quantised form."""

    weight_bytes: int
    estimated_code_bytes: int
    ram_bytes: int
    estimated_cycles: int | None
    estimated_ms: float | None


@dataclass(frozen=True, kw_only=True)
class Figures:
    """A refused model has `reasons`, and None for what cannot be known."""

    model: str
    cpu: str
    cpu_is_assumed: bool
    optimize: str
    reasons: tuple[str, ...] = ()
    """Why a build would fail: the model is refused, or over budget."""
    notes: tuple[str, ...] = ()
    arena_bytes: int | None = None
    far_bytes: int | None = None
    """0 without `--fast-ram`."""
    far_share: float | None = None
    """The estimated share of the accesses to arena and far block that go to the latter, from 0 to 1."""
    state_bytes: int | None = None
    stack_bytes: int | None = None
    ram_bytes: int | None = None
    weight_bytes: int | None = None
    external_weight_bytes: int | None = None
    """The part of them that is in the board's external flash."""
    external_share: float | None = None
    """The estimated share of the reads of weights that go there."""
    estimated_code_bytes: int | None = None
    """The flash that the generated sources take besides the weights, on the high side."""
    macs: int | None = None
    estimated_cycles: int | None = None
    """For one run. None if mcucc has no model of the CPU's timing."""
    estimated_ms: float | None = None
    """None without a board, which gives the clock."""
    max_step: int | None = None
    """The bound of `--max-step`."""
    longest_step: int | None = None
    """With that option, the estimated cycles of the longest step."""
    quantized: Cost | None = None
    """An estimate for the int8 model that `quantize` would make, if this one has float layers."""
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    labels: tuple[str, ...] = ()
    layers: tuple[Layer, ...]
    peak_layers: tuple[int, ...] = ()
    """Those with the most live bytes."""
    chains: tuple[tuple[int, int], ...] = ()
    """The first and last of each run of layers that take turns, a few rows at a time."""
    input_rows: InputRows | None = None
    module: ModuleNeeds | None = None
    fused: tuple[tuple[str, ...], ...] = ()
    """Operators that became one layer."""
    views: tuple[str, ...] = ()
    """Operators that move no bytes."""
    removed: tuple[str, ...] = ()
    """Operators that were computed at compile time, cancelled out, or were never needed."""
    buffers: tuple[Buffer, ...] = ()
    boards: tuple[BoardFit, ...] = ()
