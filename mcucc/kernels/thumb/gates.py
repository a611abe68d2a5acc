"""The gate products of int8 recurrent layers are one matrix, which dot.S takes eight rows at a time."""

from __future__ import annotations

import numpy as np

from mcucc.ir.step import Field, Kernel, table
from mcucc.kernels import offers
from mcucc.kernels.common.dot import assembly_run
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.recurrent import Product, gate_stride
from mcucc.targets.target import Isa, Target

LANES = 8


@offers(Isa.THUMB, Product)
def gate_product(product: Product, target: Target) -> InnerLoop | None:
    if not product.is_symmetric_int8:
        return None
    layers, stride, depth = product.layers(), gate_stride(product.rows), product.depth
    spare = 0, stride - product.rows
    filters = np.concatenate([np.pad(layer.filters, (spare, (0, 0))) for layer in layers])
    blocks = np.pad(filters, ((0, -len(filters) % LANES), (0, 0))).reshape(-1, LANES, depth)
    params: dict[str, Field] = {
        "count": len(layers),
        "stride": stride,
        "depth": depth,
        "zero_point": layers[0].input.zero_point,
        "weights": table(blocks.transpose(0, 2, 1), "weights", f"{len(blocks)} blocks x {depth} inputs x 8 rows."),
        "biases": np.concatenate([np.pad(layer.bias, spare) for layer in layers]).astype(np.int32),
        "scalings": tuple((int(layer.multipliers[0]), int(layer.shifts[0])) for layer in layers),
    }
    return InnerLoop(
        Kernel("thumb/gate_product", bindings={"dot": assembly_run("thumb/dot", 2)}, stack=128),
        params,
        scratch_bytes=4 * LANES * len(blocks) + 2 * depth,
        cycles=60 + 10 * depth + len(blocks) * (85 + 35 * depth) + 60 * product.outputs,
        macs=product.macs,
    )
