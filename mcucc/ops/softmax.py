"""SOFTMAX and LOG_SOFTMAX, along the last axis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from mcucc.graph import DType, Node
from mcucc.ops.c_types import c_type, suffix
from mcucc.ops.operator import Operator, register, require, same_shape
from mcucc.ops.softmax_tables import exponentials
from mcucc.step import Field, Kernel, ReadRows, RowCount, Step, WriteRows, row_count
from mcucc.target import Target

# The output's scale and zero point for each operator, input type and output type.
OUTPUTS = {
    ("SOFTMAX", DType.INT8, DType.INT8): (1 / 256, -128),
    ("SOFTMAX", DType.INT8, DType.INT16): (1 / 65536, -32768),
    ("SOFTMAX", DType.UINT8, DType.UINT8): (1 / 256, 0),
}


def check(node: Node) -> Iterator[str]:
    source, output, beta = node.inputs[0], node.output, node.options.get("beta", 1.0)
    require(source.rank, "its input must have at least one dimension")
    if source.dtype is output.dtype is DType.FLOAT32:
        return
    wanted = OUTPUTS.get((node.op, source.dtype, output.dtype))
    if wanted is None:
        yield f"{source.dtype} input cannot give {output.dtype} output"
    elif not math.isclose(output.scale, wanted[0], rel_tol=0.01) or output.zero_point != wanted[1]:
        yield f"its output must have a scale of 1/{1 / wanted[0]:.0f} and a zero point of {wanted[1]}"
    if not 0 <= beta < math.inf:
        yield f"beta is {beta}, and must not be negative"


def vector_step(node: Node, kernel: Kernel, params: Mapping[str, Field], cycles: int) -> Step:
    """For a kernel that takes vectors along the last axis in turn, and reads each element last just before writing it.

    `cycles` is for one element.
    """
    source, output = node.inputs[0], node.output
    depth, rows = source.shape[-1], row_count(source)
    vectors, same_size = source.size // depth, source.nbytes == output.nbytes
    return Step(
        kernel,
        {"depth": depth, **params},
        (
            ReadRows(source, in_place=same_size, lead=0 if same_size else None),
            WriteRows(output),
            RowCount(vectors // rows),
        ),
        cycles=cycles * source.size + 150 * vectors,
        rows=rows,
    )


def lower_softmax(node: Node, target: Target) -> Iterator[Step]:
    source, output = node.inputs[0], node.output
    table = exponentials(node.options["beta"] * source.scale)
    bits = 8 * output.dtype.itemsize
    require(bits == 8 or source.shape[-1] <= 4096, "an int16 output allows at most 4096 classes")
    variant = "_".join(dict.fromkeys(map(suffix, (source.dtype, output.dtype))))
    bindings = {"T": c_type(source.dtype), "Out": c_type(output.dtype), "bits": bits, "least": output.zero_point}
    kernel = Kernel("portable/softmax", variant, bindings, stack=96)
    yield vector_step(node, kernel, {"entries": len(table), "exponentials": table}, cycles=45)


register(
    Operator(
        name="SOFTMAX",
        types=(DType.INT8, DType.UINT8),
        keeps_type=False,
        rescales=True,
        note="int8 may give int16. Where the exponentials add up to 512 or more, TFLM aborts; mcucc gives the result",
        check=check,
        shape=same_shape,
        lower=lower_softmax,
    )
)
