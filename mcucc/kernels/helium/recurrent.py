"""The gate products and the cells of int8 recurrent layers."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Array, DType
from mcucc.ir.step import Kernel, Step
from mcucc.kernels import offers
from mcucc.kernels.common.layers import Convolution
from mcucc.kernels.common.recurrent import LstmCells, Product, gate_stride
from mcucc.targets.target import Isa, Target

ROWS, VALUES = 4, 16


def gate_stream(layer: Convolution) -> Array:
    """See helium/gate_product.h."""
    (rows, depth), shift = layer.filters.shape, layer.shifts[0]
    biases = np.pad(layer.folded_bias(), (0, -rows % ROWS)).astype(np.int32).reshape(-1, ROWS)
    weights = np.pad(layer.filters, ((0, -rows % ROWS), (0, -depth % VALUES)))
    turns = weights.reshape(len(biases), ROWS, -1, VALUES).transpose(0, 2, 1, 3)
    blocks = np.hstack([biases, np.ascontiguousarray(turns).reshape(len(biases), -1).view("<i4")])
    scaling = np.array([max(shift, 0), layer.multipliers[0], min(shift, 0), shift < 0], np.int32)
    return np.concatenate([scaling, blocks.ravel()])


@offers(Isa.HELIUM, Product)
def gate_product(product: Product, target: Target) -> Step | None:
    if not product.is_plain_int8:
        return None
    stream = np.concatenate([gate_stream(layer) for layer in product.layers()])
    count, blocks = len(product.gates), gate_stride(product.rows) // ROWS
    return Step(
        Kernel("helium/gate_product", stack=112),
        {"stream": stream, "count": count, "blocks": blocks, "depth": product.depth},
        (),
        cycles=20 + count * blocks * (13 + 10 * -(-product.depth // VALUES)),
        macs=product.macs,
    )


@offers(Isa.HELIUM, LstmCells)
def lstm_cells(cells: LstmCells, target: Target) -> Step | None:
    if cells.dtype is not DType.INT8:
        return None
    return Step(Kernel("helium/lstm_cells", stack=104), cells.params, (), cycles=25 + 35 * gate_stride(cells.units))
