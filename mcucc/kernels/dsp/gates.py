"""The gate products of int8 recurrent layers, through the loop of the fully connected layer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir.step import Field, Kernel, Scratch, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.recurrent import Product, gate_stride
from mcucc.kernels.dsp.dense import UNROLLED
from mcucc.kernels.dsp.matrix import Matrix, as_widened
from mcucc.kernels.dsp.packing import zero_filled
from mcucc.kernels.dsp.scaling import Scaling
from mcucc.targets.target import Isa, Target


def matrix_of(layer: Convolution) -> Matrix:
    multiplier, shift = int(layer.multipliers[0]), int(layer.shifts[0])
    words = np.array([2 * multiplier, -(1 << 32 + shift) if shift < 0 else 0]).astype(np.uint32)
    return Matrix(layer, Scaling(words), zero_filled(as_widened(layer.filters), 4))


def fields(matrix: Matrix, steps: int) -> dict[str, Field]:
    blocks = matrix.words()
    words = np.concatenate([matrix.scaling.words, blocks.ravel()])
    plain = matrix.fields(words, blocks[0].nbytes, length=8 * steps, skipped=-steps % UNROLLED)
    assert isinstance(plain["overlap"], int)
    return {**plain, "zero_point": max(int(matrix.layer.shifts[0]), 0), "overlap": 2 * plain["overlap"]}


@offers(Isa.DSP, Product)
def gate_product(product: Product, target: Target) -> Step | None:
    if not product.is_plain_int8:
        return None
    matrices = [matrix_of(layer) for layer in product.layers()]
    if not all(matrix.paired for matrix in matrices):
        matrices = [replace(matrix, may_pair=False) for matrix in matrices]
    first, steps, stride = matrices[0], -(-product.depth // 4), gate_stride(product.rows)
    bindings = {**first.bindings, "widened": 1, "shared_scale": 1, "gate": 1}
    inner = Kernel("dsp/vector_product", "_".join(["gate", *first.traits]), bindings)
    gates = tuple(fields(matrix, steps) for matrix in matrices)
    return Step(
        Kernel("dsp/gate_product", "_".join(first.traits), {"product": inner}, stack=112),
        {"count": len(gates), "stride": stride, "depth": product.depth, "gates": gates},
        (Scratch(8 * steps),),
        cycles=50 + 8 * steps + len(gates) * (70 + stride // 4 * (45 + steps * (19 if first.paired else 24))),
        macs=product.macs,
    )
