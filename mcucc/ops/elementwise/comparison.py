"""Comparisons, logic and operations on bits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mcucc.ir import DType, Node
from mcucc.ops.core.operator import NUMBERS, PLAIN_INTEGERS, QUANTIZED
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.common import elementwise, same_types
from mcucc.ops.elementwise.formula import Formula, Scaling

RELATIONS = {
    "EQUAL": ("==", np.equal),
    "NOT_EQUAL": ("!=", np.not_equal),
    "GREATER": (">", np.greater),
    "GREATER_EQUAL": (">=", np.greater_equal),
    "LESS": ("<", np.less),
    "LESS_EQUAL": ("<=", np.less_equal),
}


def _compare(node: Node) -> Formula:
    (sign, relation), (left, right) = RELATIONS[node.op], node.inputs
    if left.dtype not in QUANTIZED or not (left.scale and right.scale):
        return Formula(node.op.lower(), f"MCUCC_COMPARE(a, {sign}, b)", relation)
    # TFLM compares 8-bit values as real numbers with 8 fraction bits, which is all that it does with scales below 1.
    largest = max(left.scale, right.scale)
    is_int16 = left.dtype is DType.INT16
    bits, unit = 14 if is_int16 else 8, 2 * largest if is_int16 or largest >= 1 else 1
    a, b = Scaling.of(left, left.scale / unit), Scaling.of(right, right.scale / unit)
    return Formula(
        f"scaled_{node.op.lower()}",
        f"mcucc_scale(&p->a, a, {bits}) {sign} mcucc_scale(&p->b, b, {bits})",
        lambda x, y: relation(a(x, bits), b(y, bits)),
        {"a": a, "b": b},
        "core/scaling",
        cycles=30,
    )


def _check(node: Node) -> Iterator[str]:
    yield from same_types(node)
    if node.output.dtype is not DType.BOOL:
        yield f"its output is {node.output.dtype}, and must be bool"


def _right_shift(node: Node) -> Formula:
    most = 8 * node.output.dtype.itemsize - 1
    code = f"a >> (b > {most} ? {most} : b > 0 ? b : 0)"
    return Formula("right_shift", code, lambda a, b: a >> np.clip(b, 0, most), cycles=6)


for _name in RELATIONS:
    elementwise(
        _name,
        _compare,
        types=(*NUMBERS, DType.BOOL),
        inputs=2,
        keeps_type=False,
        output_scale=OutputScale.UNSCALED,
        unportable_types=(DType.INT16,),
        check=_check,
        difference="On int16, TFLM's result is constant. mcucc compares the values" if _name == "GREATER" else "",
    )

_BITS = (*QUANTIZED, DType.UINT16, *PLAIN_INTEGERS)
for _name, _formula, _types in (
    ("LOGICAL_AND", Formula("and", "a && b", np.logical_and).always, (DType.BOOL,)),
    ("LOGICAL_OR", Formula("or", "a || b", np.logical_or).always, (DType.BOOL,)),
    ("BITWISE_XOR", Formula("xor", "a ^ b", np.bitwise_xor).always, _BITS),
    ("RIGHT_SHIFT", _right_shift, _BITS),
):
    elementwise(_name, _formula, types=_types, inputs=2, check=same_types)
elementwise("LOGICAL_NOT", Formula("not", "!a", np.logical_not).always, types=(DType.BOOL,))
