"""An inner loop is a C function that a layer's kernel calls, such as the matrix product inside an LSTM."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from mcucc.ir.step import Argument, Field, Kernel


@dataclass(frozen=True, eq=False)
class InnerLoop:
    """The planner never sees one. The operator that chose it puts its parts into the layer's own Step."""

    kernel: Kernel
    params: Mapping[str, Field] | None
    """The fields of its parameter struct, which the calling kernel's struct contains."""
    cycles: int
    """The estimated time of one call."""
    macs: int = 0
    scratch_bytes: int = 0
    """The working memory that the calling kernel must pass to it."""
    weights: Argument = None
    """The weights that the calling kernel must pass to it, if they are not among its parameters."""
    inner_cycles: Mapping[str, int] = field(default_factory=dict)
    """The parts of its cycles that it spends in other inner loops, as for a Step."""
    missed: str = ""


def cycles_in(*loops: InnerLoop, calls: int) -> Mapping[str, int]:
    """Returns the `inner_cycles` of a kernel that calls each of these loops so many times."""
    spent: Counter[str] = Counter()
    for loop in loops:
        own = loop.cycles - sum(loop.inner_cycles.values())
        for name, cycles in (*loop.inner_cycles.items(), (loop.kernel.name, own)):
            spent[name] += calls * cycles
    return spent
