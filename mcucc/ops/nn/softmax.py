"""SOFTMAX and LOG_SOFTMAX, along the last axis."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mcucc.ir import DType, Node, Quantization
from mcucc.ir.fixed_point import quantize_multiplier
from mcucc.ir.options import SoftmaxOptions
from mcucc.ir.step import Binding, Field, Kernel, Step
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.ops.core.operator import Operator, register, same_shape
from mcucc.ops.core.traits import Kind, OutputScale
from mcucc.ops.core.vectors import check_output, require_last_axis, vector_step
from mcucc.ops.nn.softmax_tables import difference_scaling, exponentials, wide_tables
from mcucc.targets.target import Goal, Target
from mcucc.util.errors import require

# The output's scale and zero point for each operator, input type and output type.
OUTPUTS = {
    ("SOFTMAX", DType.INT8, DType.INT8): (1 / 256, -128),
    ("SOFTMAX", DType.INT8, DType.INT16): (1 / 65536, -32768),
    ("SOFTMAX", DType.UINT8, DType.UINT8): (1 / 256, 0),
    ("SOFTMAX", DType.INT16, DType.INT16): (1 / 32768, 0),
    ("LOG_SOFTMAX", DType.INT8, DType.INT8): (1 / 16, 127),
    ("LOG_SOFTMAX", DType.UINT8, DType.UINT8): (1 / 16, 255),
}
# Past these, the sum of exponentials could overflow before every int16 result is 0. By the input's type.
MAX_WIDE_CLASSES = {DType.INT8: 4096, DType.INT16: 65536}
LEAST_UNROLLED = 64
LEAST_WITH_WHOLE_TABLE = 1024
"""With this many 8-bit inputs, it pays to spend flash on unrolled loops, and on a table that needs no bounds check."""


def _beta(node: Node) -> float:
    """Returns the factor on the inputs, which is 1 for LOG_SOFTMAX."""
    return node.options.beta if isinstance(node.options, SoftmaxOptions) else 1.0


def check(node: Node) -> Iterator[str]:
    source, output, beta = node.inputs[0], node.output, _beta(node)
    require_last_axis(node)
    if source.dtype is output.dtype is DType.FLOAT32:
        return
    require((node.op, source.dtype, output.dtype) in OUTPUTS, f"{source.dtype} input cannot give {output.dtype} output")
    yield from check_output(node, Quantization.per_tensor(*OUTPUTS[node.op, source.dtype, output.dtype]))
    if not 0 <= beta < math.inf:
        yield f"beta is {beta}, and must not be negative"
    if output.dtype is DType.INT16 and source.shape[-1] > (most := MAX_WIDE_CLASSES[source.dtype]):
        yield f"it has {source.shape[-1]} classes, and an int16 output allows {most}"


def _float_step(node: Node) -> Step:
    logarithm = node.op == "LOG_SOFTMAX"
    kernel = Kernel("portable/nn/float_softmax", "log" * logarithm, {"logarithm": int(logarithm)}, stack=128)
    return vector_step(node, kernel, {"beta": _beta(node)}, cycles=55)


def _byte_step(node: Node, target: Target) -> Step:
    source, output = node.inputs[0], node.output
    table = exponentials(_beta(node) * source.scale)
    # The unrolled loops do not watch for an overflow of the sum.
    is_unrolled = target.goal is not Goal.FLASH and source.size >= LEAST_UNROLLED and source.shape[-1] < 4096
    if is_unrolled and source.size >= LEAST_WITH_WHOLE_TABLE:
        table = np.pad(table, (0, 256 - len(table)))
    forms = {"unrolled": is_unrolled, "has_every_entry": is_unrolled and len(table) == 256}
    words = [*dict.fromkeys(map(suffix, (source.dtype, output.dtype))), *["x4"] * is_unrolled]
    bindings: dict[str, Binding] = {"T": c_type(source.dtype), "Out": c_type(output.dtype)}
    bindings |= {"bits": 8 * output.dtype.itemsize, "least": output.zero_point}
    bindings |= {name: int(value) for name, value in forms.items()}
    variant = "_".join(words + ["whole"] * forms["has_every_entry"])
    kernel = Kernel("portable/nn/softmax", variant, bindings, stack=160, code_bytes=1000 if is_unrolled else 500)
    cycles = 20 if forms["has_every_entry"] else 27 if is_unrolled else 42
    return vector_step(node, kernel, {"entries": len(table), "exponentials": table}, cycles + 90 // source.shape[-1])


def _int16_step(node: Node) -> Step:
    steps = min(node.inputs[0].scale * _beta(node) / (10 / 65535), 1 << 17)
    multiplier, shift = quantize_multiplier(steps)
    radius = math.ceil((1 << 17) / max(steps, 1))
    params: dict[str, Field] = {"multiplier": multiplier, "shift": shift, "radius": radius, **wide_tables()}
    return vector_step(node, Kernel("portable/nn/wide_softmax", stack=96), params, cycles=60)


def _log_step(node: Node) -> Step:
    source = node.inputs[0]
    table = exponentials(source.scale)
    params: dict[str, Field] = {"entries": len(table), "exponentials": table}
    params |= zip(("multiplier", "shift", "radius"), difference_scaling(source.scale), strict=True)
    bindings: dict[str, Binding] = {"T": c_type(source.dtype), "greatest": node.output.zero_point}
    return vector_step(node, Kernel("portable/nn/log_softmax", suffix(source.dtype), bindings, stack=176), params, 55)


def lower(node: Node, target: Target) -> Iterator[Step]:
    dtype = node.inputs[0].dtype
    if dtype is DType.FLOAT32:
        yield _float_step(node)
    elif node.op == "LOG_SOFTMAX":
        yield _log_step(node)
    else:
        yield _int16_step(node) if dtype is DType.INT16 else _byte_step(node, target)


def _fixed_outputs(op: str) -> dict[DType, Quantization]:
    """Returns the quantisation of each output that has the input's type."""
    return {
        output: Quantization.per_tensor(*parameters)
        for (name, source, output), parameters in OUTPUTS.items()
        if name == op and source is output
    }


register(
    Operator(
        name="SOFTMAX",
        types=(DType.INT8, DType.INT16, DType.UINT8, DType.FLOAT32),
        keeps_type=False,
        rescales=True,
        kind=Kind.VECTOR,
        output_scale=OutputScale.FIXED,
        fixed_outputs=_fixed_outputs("SOFTMAX"),
        note="int8 may give int16",
        difference="TFLM aborts where the exponentials add up to 512 or more. mcucc gives the result",
        check=check,
        shape=same_shape,
        lower=lower,
    ),
    Operator(
        name="LOG_SOFTMAX",
        types=(DType.INT8, DType.UINT8, DType.FLOAT32),
        rescales=True,
        kind=Kind.VECTOR,
        output_scale=OutputScale.FIXED,
        fixed_outputs=_fixed_outputs("LOG_SOFTMAX"),
        check=check,
        shape=same_shape,
        lower=lower,
    ),
)
