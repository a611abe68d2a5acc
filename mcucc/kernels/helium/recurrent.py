"""The gate products and the cells of int8 recurrent layers."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import Kernel, table
from mcucc.kernels import offers
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.recurrent import LstmCells, Product, gate_stride
from mcucc.targets.target import Isa, Target
from mcucc.util.integers import ceil_div, round_up

ROWS, VALUES = 4, 16


def packed_gate(layer: Convolution) -> Array:
    """Packs one gate's scale, biases and weights for gate_product.S."""
    (rows, depth), shift = layer.filters.shape, layer.shifts[0]
    biases = np.pad(layer.folded_bias(), (0, -rows % ROWS)).astype(np.int32).reshape(-1, ROWS)
    weights = np.pad(layer.filters, ((0, -rows % ROWS), (0, -depth % VALUES)))
    vectors = weights.reshape(len(biases), ROWS, -1, VALUES).transpose(0, 2, 1, 3)
    blocks = np.hstack([biases, np.ascontiguousarray(vectors).reshape(len(biases), -1).view("<i4")])
    scaling = np.array([max(shift, 0), layer.multipliers[0], min(shift, 0), shift < 0], np.int32)
    return np.concatenate([scaling, blocks.ravel()])


@offers(Isa.HELIUM, Product)
def gate_product(product: Product, target: Target) -> InnerLoop | None:
    if not product.is_symmetric_int8:
        return None
    count, blocks = len(product.gates), gate_stride(product.rows) // ROWS
    layout = (
        f"{count} gates x [left shift, multiplier, shift, 1 if that is negative, {blocks} x [4 int32 biases, "
        f"{round_up(product.depth, VALUES)} int8 weights of 4 rows, 16 of each in turn]]."
    )
    packed = table(np.concatenate([packed_gate(layer) for layer in product.layers()]).view("<u4"), "gates", layout)
    return InnerLoop(
        Kernel("helium/gate_product", stack=112),
        {"packed": packed, "count": count, "blocks": blocks, "depth": product.depth},
        cycles=20 + count * blocks * (13 + 10 * ceil_div(product.depth, VALUES)),
        macs=product.macs,
    )


@offers(Isa.HELIUM, LstmCells)
def lstm_cells(cells: LstmCells, target: Target) -> InnerLoop | None:
    if cells.dtype is not DType.INT8:
        return None
    return InnerLoop(Kernel("helium/lstm_cells", stack=104), cells.params, cycles=25 + 35 * gate_stride(cells.units))
