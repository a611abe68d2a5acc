"""How a portable kernel goes through operands that are broadcast: in runs, along which each moves on or stays."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.ir import Shape, Tensor
from mcucc.ir.step import CALL_CYCLES, Field, Kernel, Read, ReadRows, RowCount, Step, WriteRows, forward_lead, row_count
from mcucc.ops.core.walks import Loop, broadcast_strides, loops, walk

SHORT_RUN = 16
LONGEST_REPEATED = 64
"""A constant of under `SHORT_RUN` elements is stored several times in a row, up to this many elements."""


def read_in_order(source: Tensor, output: Tensor) -> ReadRows:
    read, written = source.dtype.itemsize, output.dtype.itemsize
    return ReadRows(source, lead=forward_lead(output.size, read, written), in_place=written <= read)


def repeats_along(operand: Tensor, output: Tensor) -> bool:
    """Whether broadcasting only repeats the operand as a whole."""
    ones = next((axis for axis, size in enumerate(operand.shape) if size != 1), operand.rank)
    return operand.shape[ones:] == output.shape[output.rank - operand.rank + ones :]


def is_held_along(operand: Tensor, output: Tensor) -> bool:
    """Whether broadcasting only repeats each of the operand's elements where it stands."""
    strides = [loop.strides for loop in loops(output.shape, broadcast_strides(operand.shape, output.rank))]
    return strides == [(1,), (0,)]


def lengthened(operand: Tensor, output: Tensor) -> Tensor:
    """Returns a short constant that repeats, such as a value for each colour, as a longer vector. Runs cost time."""
    row = output.size // row_count(output)
    is_short = operand.is_constant and operand.size < SHORT_RUN and output.size >= 4 * LONGEST_REPEATED
    if not is_short or not repeats_along(operand, output):
        return operand
    lengths = [length for length in range(operand.size, LONGEST_REPEATED + 1, operand.size) if row % length == 0]
    length = max(lengths, key=lambda each: each * math.gcd(each, 4), default=operand.size)
    if length == operand.size:
        return operand
    return Tensor.constant(operand.name, np.resize(operand.value, length), operand.quantization)


@dataclass(frozen=True)
class Broadcast:
    operands: Sequence[Tensor]
    output: Tensor
    strides: Sequence[Shape]
    outer: Sequence[Loop]
    run: Loop

    @staticmethod
    def of(
        operands: Sequence[Tensor], output: Tensor, shapes: Iterable[Shape] | None = None, *, lengthens: bool = False
    ) -> Broadcast:
        """`shapes` may replace the operands' own shapes."""
        shape = output.shape
        if lengthens and not shapes and (short := min(operands, key=lambda each: each.size)).size > 1:
            longer, rows = lengthened(short, output), row_count(output)
            if longer is not short and all(each is short or each.size == output.size for each in operands):
                shape = (1, rows, output.size // rows // longer.size, longer.size)
                shapes = [longer.shape if each is short else shape for each in operands]
                operands = [longer if each is short else each for each in operands]
        strides = [broadcast_strides(each, len(shape)) for each in shapes or (tensor.shape for tensor in operands)]
        *outer, run = loops(shape, *strides) or [Loop(1, (1,) * len(operands))]
        return Broadcast(operands, output, strides, outer, run)

    def step(self, kernel: Kernel, params: Mapping[str, Field], cycles: int, error: str | None = None) -> Step:
        """`cycles` is for one element."""
        output, rows = self.output, row_count(self.output)
        layout: dict[str, Field] = {"run": self.run.size}
        reads: list[Read] = []
        for index, (letter, tensor) in enumerate(zip("abc", self.operands, strict=False)):
            layout |= {f"{letter}_step": self.run.strides[index], f"{letter}_walk": walk(self.outer, index)}
            if tensor.size == output.size:
                reads.append(read_in_order(tensor, output))
            else:
                reads.append(ReadRows(tensor) if rows > 1 and self.strides[index][1] else Read(tensor))
        return Step(
            kernel,
            {**layout, **params},
            (*reads, WriteRows(output), RowCount(output.size // rows)),
            cycles=CALL_CYCLES + output.size * cycles + 40 * output.size // self.run.size,
            rows=rows,
            error=error,
        )
