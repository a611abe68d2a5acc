"""A product of two computed int8 matrices packs the right one into scratch, and is then a mixed pointwise layer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mcucc.ir import Array, DType, Tensor, like
from mcucc.ir.step import Field, Read, Scratch, Step, Write, table
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Axis
from mcucc.kernels.common.mixed.bands import band_step
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.mixed.product import Product
from mcucc.kernels.common.weights import operand
from mcucc.targets.target import Goal
from mcucc.util.integers import ceil_div

FILTERS = 4
MOST_DEPTH = 4096
MOST_PACKED = {Goal.SPEED: 16384, Goal.RAM: 1024, Goal.FLASH: 0}
"""The most scratch for the right matrix."""


@dataclass(frozen=True, kw_only=True)
class MatrixProduct(MixedConvolution):
    """One matrix of a batch. Its `weights` only stand in for those of `right`, and its bias is 0."""

    left: Tensor
    right: Tensor
    result: Tensor
    walks: Mapping[str, Field]
    """The fields of mixed_matmul.h that say where each matrix is."""

    def accumulator_range(self) -> tuple[Array, Array]:
        reach = self.depth * 255 * 255
        return self.bias - reach, self.bias + reach


def as_matrix_product(
    arithmetic: Arithmetic, rows: int, depth: int, columns: int, walks: Mapping[str, Field]
) -> MatrixProduct | None:
    left, right, result = arithmetic.source, arithmetic.weights, arithmetic.output
    if {left.dtype, right.dtype, result.dtype} != {DType.INT8} or len(arithmetic.scales) > 1 or depth > MOST_DEPTH:
        return None
    multipliers, shifts = (np.full(columns, each[0], np.int64) for each in arithmetic.scaling)
    return MatrixProduct(
        *(like(left, (rows, depth)), like(result, (rows, columns)), 1, Axis(1, 1), Axis(rows, rows), depth, columns),
        clamp=arithmetic.clamp,
        weights=np.zeros((columns, 1, 1, depth), np.int16),
        bias=np.zeros(columns, np.int64),
        multipliers=multipliers,
        shifts=shifts,
        weight_zero_point=right.zero_point,
        left=left,
        right=right,
        result=result,
        walks=walks,
    )


def matmul_step(product: Product) -> Step | None:
    layer = product.layer
    assert isinstance(layer, MatrixProduct)
    blocks = product.blocks(0).reshape(ceil_div(layer.output_channels, FILTERS), -1)
    # With a tiny scale all outputs are alike, and a set may have put that into the bias, which packing would replace.
    if blocks.nbytes > MOST_PACKED[product.goal] or layer.bias.any():
        return None
    step = band_step(product)
    band = sum(each.nbytes for each in step.scratch)
    params: dict[str, Field] = {
        **layer.walks,
        "rows": layer.pixels,
        "depth": layer.depth,
        "columns": layer.output_channels,
        "left_zero_point": layer.input.zero_point,
        "block_words": blocks.shape[1],
        "block": table(blocks[0], "block", "A block of filters with its multipliers and shifts, but no weights."),
        "places": table(product.places().astype(np.uint16), "places", "For each row, where a block has its 4 weights."),
        "product": _without_blocks(step.params or {}),
    }
    bindings = {
        "product": step.kernel,
        "matrix": "multiply.matrix" if band else "matrix",
        "band": "band, " * bool(band),
    }
    packing = product.pace * (90 + len(blocks) * (45 + 5 * blocks.shape[1] + 26 * layer.depth))
    return Step(
        replace(product.shared("mixed_matmul", step.kernel.variant, {**bindings}), stack=step.kernel.stack + 160),
        params,
        (Read(layer.left), operand(layer.right), Scratch(blocks.nbytes + band), Write(layer.result)),
        cycles=round(layer.result.size // layer.output.size * (packing + step.cycles)),
        macs=layer.result.size * layer.depth,
    )


def _without_blocks(fields: Mapping[str, Field]) -> dict[str, Field]:
    kept = {name: value for name, value in fields.items() if name != "blocks"}
    return {name: _without_blocks(value) if isinstance(value, Mapping) else value for name, value in kept.items()}
