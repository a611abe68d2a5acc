"""Mixed convolutions in plain C. Their costs are the cycles of a Cortex-M0+."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.mixed.bands import band_step
from mcucc.kernels.common.mixed.hybrid import HybridConvolution
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.mixed.matmul import MatrixProduct, matmul_step
from mcucc.kernels.common.mixed.plain import PlainProduct
from mcucc.targets.target import Goal, Isa, Target


class ThumbProduct(PlainProduct):
    isa = "thumb"
    pace = 1.5
    most_pixels = 1
    value_cycles = {"bytes": (14, 18), "halves": (14, 18), "nibbles": (20, 50)}
    output_cycles = 90


@offers(Isa.THUMB, HybridConvolution)
@offers(Isa.THUMB, MixedConvolution)
def convolution(layer: MixedConvolution, target: Target) -> Step | None:
    return None if target.goal is Goal.FLASH else band_step(ThumbProduct(layer, target.goal, has_fpu=False))


@offers(Isa.THUMB, MatrixProduct)
def matrix_product(layer: MatrixProduct, target: Target) -> Step | None:
    return matmul_step(ThumbProduct(layer, target.goal))
