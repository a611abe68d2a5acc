"""The elementwise layers that have tuned kernels, besides the int8 ADD and MUL of layers.py."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mcucc.ir import Array, Tensor
from mcucc.ir.step import Kernel, ReadRows, RowCount, Step, WriteRows, row_count
from mcucc.kernels.common.layers import Pairwise


@dataclass(frozen=True)
class SquaredDifference(Pairwise):
    """Each operand, less its zero point, is shifted left by 7 and requantised; so is the square of their difference."""

    left_scaling: tuple[int, int]
    right_scaling: tuple[int, int]


@dataclass(frozen=True)
class Prelu(Pairwise):
    """`output_scaling` is for the product of a negative input and its slope, which is the right operand."""

    positive_scaling: tuple[int, int]


@dataclass(frozen=True)
class Held:
    """A layer whose right operand does not repeat. Each element serves a run of the left's, as a vector's mean does."""

    layer: Pairwise


@dataclass(frozen=True)
class Lanewise:
    """An operator that needs no rescaling. `left` is as large as the output, and `right` repeats if it is smaller."""

    left: Tensor
    right: Tensor
    output: Tensor
    op: str
    is_swapped: bool
    """`right` is the operator's first operand."""
    clamp: tuple[float, float] | None


@dataclass(frozen=True)
class Lookup:
    """`table` has the output's byte for each byte of the input."""

    input: Tensor
    output: Tensor
    table: Array


def in_place_step(
    source: Tensor, output: Tensor, kernel: Kernel, first: Array | None, cycles: Callable[[int], int]
) -> Step:
    """Returns a call of `kernel(first, input, output, elements)`, whose output may replace its input."""
    rows = row_count(output)
    return Step(
        kernel,
        None,
        (first, ReadRows(source, lead=0, in_place=True), WriteRows(output), RowCount(output.size // rows)),
        cycles=cycles(output.size),
        rows=rows,
        partial_cycles=lambda count: cycles(count * output.size // rows),
    )
