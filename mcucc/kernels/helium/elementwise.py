"""Look-up tables, MAXIMUM and MINIMUM of integers, and ADD, SUB and MUL of floats."""

from __future__ import annotations

import math

from mcucc.ir import DType
from mcucc.ir.step import Binding, Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.c_types import c_type, declarations, suffix
from mcucc.kernels.common.elementwise import Lanewise, Lookup, in_place_step
from mcucc.kernels.common.steps import pairwise_step
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div

INTEGERS = (DType.INT8, DType.UINT8, DType.INT16, DType.INT32)
INTEGER_INSTRUCTIONS = {"MAXIMUM": "max", "MINIMUM": "min"}
FLOAT_INSTRUCTIONS = {"ADD": "add", "SUB": "sub", "MUL": "mul"}


@offers(Isa.HELIUM, Lookup)
def table(layer: Lookup, target: Target) -> Step:
    kernel = Kernel("helium/elementwise/table", stack=24, code_bytes=48)
    return in_place_step(layer.input, layer.output, kernel, layer.table, lambda n: 10 + 4 * ceil_div(n, 16))


@offers(Isa.HELIUM, Lanewise)
def lanes(layer: Lanewise, target: Target) -> Step | None:
    dtype, period = layer.output.dtype, layer.right.size
    is_float = dtype is DType.FLOAT32 and target.has_fpu
    name = (FLOAT_INSTRUCTIONS if is_float else INTEGER_INSTRUCTIONS if dtype in INTEGERS else {}).get(layer.op)
    if not name or period < 4:
        return None
    is_reversed = layer.is_swapped and layer.op == "SUB"
    low, high = layer.clamp or (-math.inf, math.inf)
    bounds = {"low": float(low), "high": float(high)} if low > -math.inf or high < math.inf else {}
    bindings: dict[str, Binding] = {
        "T": c_type(dtype),
        "bits": 8 * dtype.itemsize,
        "size": {1: "b", 2: "h", 4: "w"}[dtype.itemsize],
        "instruction": f"v{name}.{suffix(dtype)} q0, {'q1, q0' if is_reversed else 'q0, q1'}",
        "is_clamped": int(bool(bounds)),
        "fields": declarations(bounds),
    }
    variant = f"{'r' * is_reversed}{name}_{suffix(dtype)}{'_clamped' * bool(bounds)}"
    kernel = Kernel("helium/elementwise/lanes", variant, bindings, stack=64, code_bytes=160)

    def cycles(elements: int) -> int:
        vectors, more = ceil_div(min(period, elements) * dtype.itemsize, 16), 4 * bool(bounds)
        return 16 + ceil_div(elements, period) * (12 + more + (5 + more) * vectors)

    return pairwise_step(layer, kernel, {"period": period, **bounds}, cycles)
