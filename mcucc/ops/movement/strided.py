"""Copies with strides, which most operators that move data come down to.

Such an operator only says which NumPy view of its input it gives. Its shape, its value at compile time and the loops
of its kernel all follow from that view.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from mcucc.ir import Array, Node, Tensor
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, ReadRows, RowCount, Step, Write, WriteRows, row_count
from mcucc.kernels.common.copy import copy, run_cycles
from mcucc.ops.core.operator import ANY_TYPE, Operator, has_constant_parameters
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.core.walks import Loop, loops, walk

View: TypeAlias = Callable[[Array], Array]


def placeholder(tensor: Tensor) -> Array:
    """Returns an array that is only there to take views of. Nothing touches its memory."""
    return np.empty(tensor.shape, tensor.dtype.numpy)


def part(axis: int, index: slice | int) -> View:
    return lambda array: array[(*(slice(None),) * axis, index, ...)]


def unit_for(*lengths: int) -> int:
    """Returns the size of the widest word, up to 4 bytes, that divides all these lengths."""
    return math.gcd(4, *lengths)


def word_kernel(source: str, unit: int, variant: str = "", stack: int = 160, **bindings: str | int) -> Kernel:
    """Returns a kernel that copies words of `unit` bytes, whatever their type."""
    word = f"u{8 * unit}"
    return Kernel(source, f"{variant}_{word}".lstrip("_"), {"T": f"mcucc_{word}", **bindings}, stack)


def offset_in(view: Array, base: Array) -> int:
    """Returns how many bytes into `base` the view starts."""
    return int(view.__array_interface__["data"][0] - base.__array_interface__["data"][0])


def move(source: Tensor, take: View, target: Tensor, put: View | None = None) -> list[Step]:
    """Copies a view of the source to the whole target, or to a view of it that has the same shape."""
    whole_source, whole_target = placeholder(source), placeholder(target)
    taken = take(whole_source)
    placed = put(whole_target) if put else whole_target.reshape(taken.shape)
    if not taken.size:
        return []
    starts = offset_in(taken, whole_source), offset_in(placed, whole_target)
    shape, strides = (*taken.shape, taken.itemsize), [(*view.strides, 1) for view in (taken, placed)]
    merged = loops(shape, *strides)
    if all(loop.strides == (1, 1) for loop in merged):
        return [copy(source, target, nbytes=taken.nbytes, source_offset=starts[0], target_offset=starts[1])]

    rows, outer = row_count(target), []
    first = next(axis for axis, size in enumerate(shape) if size != 1)
    row = Loop(shape[first], (strides[0][first], strides[1][first]))
    by_rows = row == Loop(rows, (source.nbytes // rows, target.nbytes // rows)) and row_count(source) == rows
    if by_rows:
        outer, merged = [row], loops(shape[first + 1 :], *(each[first + 1 :] for each in strides))
    length = merged.pop().size if merged and merged[-1].strides == (1, 1) else 1
    unit = unit_for(length, *starts, *(stride for loop in outer + merged for stride in loop.strides))
    outer, merged = ([Loop(x.size, tuple(each // unit for each in x.strides)) for x in xs] for xs in (outer, merged))
    is_gathered = length == unit and merged and merged[-1].strides[1] == 1
    run = merged.pop() if is_gathered else Loop(length // unit, (1, 1))
    lines = merged.pop() if merged else Loop(1, (0, 0))
    outer += merged

    # The target is written in order, so it may follow the source as long as it never gets ahead of it.
    ahead = sum(max(0, (size - 1) * (to - at)) for size, at, to in zip(shape, *strides, strict=True)) - starts[0]
    lead = None if put else max(ahead, 0)
    read = (ReadRows if by_rows else Read)(source, lead=lead, in_place=lead == 0)
    blocks = math.prod(loop.size for loop in outer)
    params = {
        "lines": lines.size,
        "run": run.size,
        "from_start": starts[0] // unit,
        "from_line": lines.strides[0],
        "from_step": run.strides[0],
        "to_start": starts[1] // unit,
        "to_line": lines.strides[1],
    }
    kernel, line_cycles = _kernel_for(run, unit)
    return [
        Step(
            kernel,
            {**params, "from_walk": walk(outer, 0), "to_walk": walk(outer, 1)},
            (read, WriteRows(target), RowCount(blocks // rows)) if by_rows else (read, Write(target), blocks),
            cycles=CALL_CYCLES + blocks * (50 + lines.size * line_cycles),
            rows=rows if by_rows else 0,
        )
    ]


def _kernel_for(run: Loop, unit: int) -> tuple[Kernel, int]:
    """Returns the form of strided.h for this innermost loop, and the cycles that the loop takes."""
    short_run, is_contiguous = 0, False
    if run.size <= 4:
        short_run, variant, cycles = run.size, f"x{run.size}", 7 + 3 * run.size
    elif run.strides[0] == 1:
        is_contiguous, variant, cycles = True, "runs", 10 + run_cycles(run.size * unit, unit)
    else:
        variant, cycles = "", 18 + 18 * (run.size // 4) + 8 * (run.size % 4)
    source = "portable/movement/strided"
    return word_kernel(source, unit, variant, short_run=short_run, is_contiguous=int(is_contiguous)), cycles


def spread(source: Tensor, target: Tensor) -> list[Step]:
    """Broadcasts the source over the target. A single value may have any shape."""
    shape = () if source.size == 1 else source.shape
    return move(source, lambda array: np.broadcast_to(array.reshape(shape), target.shape), target)


def view_operator(name: str, views: Callable[[Node], list[View]], **fields: Any) -> Operator:
    """Returns an operator whose outputs are these views of its main input. `fields` are those of `Operator`."""
    key = fields.get("key", 0)

    def lower(node: Node, target: object) -> list[Step]:
        parts = zip(views(node), node.outputs, strict=True)
        return [step for view, output in parts for step in move(node.inputs[key], view, output)]

    def is_copy(node: Node) -> bool:
        source = node.inputs[key]
        if len(node.outputs) > 1 or node.output.size != source.size or not has_constant_parameters(node):
            return False
        return bool(views(node)[0](placeholder(source)).flags.c_contiguous)

    derived: dict[str, Any] = {
        "types": ANY_TYPE,
        "output_scale": OutputScale.SAME,
        "is_copy": is_copy,
        "shape": lambda node: [view(placeholder(node.inputs[key])).shape for view in views(node)],
        "fold": lambda node: [view(node.inputs[key].value) for view in views(node)],
        "lower": lower,
    }
    return Operator(name=name, **(derived | fields))
