"""The gate products of int8 recurrent layers use vector_product.S, as a fully connected layer does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir.step import Field, Kernel
from mcucc.kernels import offers
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.recurrent import Product, gate_stride
from mcucc.kernels.dsp.dense import loop_bindings
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
from mcucc.kernels.dsp.scaling import Scaling
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div


def matrix_of(layer: Convolution) -> Matrix:
    """A gate's divisor is negated, so that a right shift of 1 fits an int32. It is 0 if there is no right shift."""
    multiplier, shift = int(layer.multipliers[0]), int(layer.shifts[0])
    words = np.array([2 * multiplier, -(1 << 32 + shift) if shift < 0 else 0]).astype(np.uint32)
    return Matrix(layer, Scaling(words[None]), zero_filled(as_widened(layer.filters), 4))


def fields(matrix: Matrix, steps: int, unrolled: int) -> dict[str, Field]:
    """Returns the fields of one gate in gate_product.h."""
    product = matrix.fields(shared_scale=True, length=8 * steps, skipped=-steps % unrolled)
    return {"matrix": product, "left_shift": max(int(matrix.layer.shifts[0]), 0)}


@offers(Isa.DSP, Product)
def gate_product(product: Product, target: Target) -> InnerLoop | None:
    if not product.is_symmetric_int8:
        return None
    matrices = [matrix_of(layer) for layer in product.layers()]
    if not all(matrix.paired for matrix in matrices):
        matrices = [replace(matrix, may_pair=False) for matrix in matrices]
    first, steps, stride = matrices[0], ceil_div(product.depth, 4), gate_stride(product.rows)
    bindings = {**loop_bindings(first, target), "widened": 1, "shared_scale": 1, "gate": 1}
    inner = Kernel("dsp/matrix/vector_product", "_".join(["gate", *first.suffixes]), bindings)
    gates = tuple(fields(matrix, steps, bindings["unrolled"]) for matrix in matrices)
    return InnerLoop(
        Kernel("dsp/matrix/gate_product", "_".join(first.suffixes), {"product": inner}, stack=112),
        {"count": len(gates), "stride": stride, "depth": product.depth, "gates": gates},
        scratch_bytes=8 * steps,
        cycles=50 + 8 * steps + len(gates) * (70 + stride // 4 * (45 + steps * (19 if first.paired else 24))),
        macs=product.macs,
    )
