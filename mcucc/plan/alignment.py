"""Where a tensor or a scratch buffer may start."""

from __future__ import annotations

from mcucc.ir import Tensor
from mcucc.ir.step import Scratch
from mcucc.util.integers import round_up

WORD = 4


def alignment_of(buffer: Tensor | Scratch) -> int:
    return max(WORD, buffer.alignment if isinstance(buffer, Scratch) else buffer.dtype.itemsize)


def aligned(size: int, alignment: int = WORD) -> int:
    return round_up(size, alignment)
