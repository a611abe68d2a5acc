"""Look-up tables, and MAXIMUM and MINIMUM of 8- and 16-bit values."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Binding, Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.elementwise import Lanewise, Lookup, in_place_step
from mcucc.kernels.common.steps import pairwise_step
from mcucc.targets.target import Goal, Isa, Target

COMPARISONS = {DType.INT8: "ssub8", DType.UINT8: "usub8", DType.INT16: "ssub16"}
LEAST_LOOKED_UP = 32
"""The elements in one pass of table.S."""


@offers(Isa.DSP, Lookup)
def table(layer: Lookup, target: Target) -> Step | None:
    if target.goal is Goal.FLASH or layer.output.size < LEAST_LOOKED_UP:
        return None
    kernel = Kernel("dsp/elementwise/table", stack=40, code_bytes=520)
    return in_place_step(
        layer.input,
        layer.output,
        kernel,
        layer.table,
        lambda n: 38 + 104 * (n // 32) + 29 * (n % 32 // 8) + 9 * (n % 8),
    )


@offers(Isa.DSP, Lanewise)
def extreme(layer: Lanewise, target: Target) -> Step | None:
    dtype, period = layer.output.dtype, layer.right.size
    if layer.op not in ("MAXIMUM", "MINIMUM") or dtype not in COMPARISONS or period < 4:
        return None
    bindings: dict[str, Binding] = {
        "T": c_type(dtype),
        "compare": COMPARISONS[dtype],
        "is_max": int(layer.op == "MAXIMUM"),
    }
    kernel = Kernel(
        "dsp/elementwise/extreme", f"{layer.op[:3].lower()}_{suffix(dtype)}", bindings, stack=64, code_bytes=200
    )

    def cycles(elements: int) -> int:
        words, rest = divmod(min(period, elements), 4 // dtype.itemsize)
        return 30 + max(1, elements // period) * (14 + 11 * words + 11 * rest)

    return pairwise_step(layer, kernel, {"period": period}, cycles)
