"""Real numbers from complex ones."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node, Shape
from mcucc.ir.step import Kernel, ReadRows, RowCount, Step, WriteRows, row_count
from mcucc.ops.core.operands import require_types
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target

EXPRESSIONS = {"REAL": "z[0]", "IMAG": "z[1]", "COMPLEX_ABS": "mcucc_complex_part_abs_magnitude(z[0], z[1])"}


def shape(node: Node) -> Shape:
    require_types(node, (), (DType.FLOAT32,))
    return node.inputs[0].shape


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, rows = node.inputs[0], row_count(node.inputs[0])
    variant = node.op.lower().removeprefix("complex_")
    yield Step(
        Kernel("portable/elementwise/complex_part", variant, {"expression": EXPRESSIONS[node.op]}, stack=128),
        None,
        (ReadRows(source, lead=0), WriteRows(node.output), RowCount(source.size // rows)),
        cycles=source.size * (50 if variant == "abs" else 6),
        rows=rows,
    )


register(
    *(Operator(name=op, types=(DType.COMPLEX64,), keeps_type=False, shape=shape, lower=lower) for op in EXPRESSIONS)
)
