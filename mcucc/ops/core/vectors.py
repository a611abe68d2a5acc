"""Steps that take the vectors along the last axis one at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from mcucc.ir import Node, Quantization
from mcucc.ir.step import CALL_CYCLES, Argument, Field, Kernel, ReadRows, RowCount, Step, WriteRows, row_count
from mcucc.util.errors import require


def require_last_axis(node: Node) -> None:
    require(node.inputs[0].rank, "its input must have at least one dimension")


def check_output(node: Node, fixed: Quantization) -> Iterator[str]:
    """Checks the output of an operator whose kernel needs one particular quantisation."""
    (scale,), (zero_point,) = fixed.scales, fixed.zero_points
    if not math.isclose(node.output.scale, scale, rel_tol=0.01) or node.output.zero_point != zero_point:
        yield f"its output must have a scale of 1/{1 / scale:.0f} and a zero point of {zero_point}"


def vector_step(
    node: Node, kernel: Kernel, params: Mapping[str, Field], cycles: int, *operands: Argument, overlaps: bool = True
) -> Step:
    """Returns the call of a kernel that works on each vector. `cycles` is its cost for one element.

    `overlaps` says that the kernel never reads an element after writing it, so the output may replace the input.
    """
    source, output = node.inputs[0], node.output
    depth, rows = source.shape[-1], row_count(source)
    vectors, overlaps = source.size // depth, overlaps and source.nbytes == output.nbytes
    read = ReadRows(source, in_place=overlaps, lead=0 if overlaps else None)
    return Step(
        kernel,
        {"depth": depth, **params},
        (read, *operands, WriteRows(output), RowCount(vectors // rows)),
        cycles=CALL_CYCLES + cycles * source.size + 40 * vectors,
        rows=rows,
    )
