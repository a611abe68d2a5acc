"""Mixed convolutions in plain C. Their costs are RV32IMC instructions."""

from __future__ import annotations

from mcucc.ir.step import Step
from mcucc.kernels import offers
from mcucc.kernels.common.mixed.bands import band_step
from mcucc.kernels.common.mixed.hybrid import HybridConvolution
from mcucc.kernels.common.mixed.layers import MixedConvolution
from mcucc.kernels.common.mixed.matmul import MatrixProduct, matmul_step
from mcucc.kernels.common.mixed.plain import PlainProduct
from mcucc.targets.target import Goal, Isa, Target


class GenericProduct(PlainProduct):
    isa = "generic"
    pace = 0.8
    most_pixels = 2
    value_cycles = {"bytes": (5, 9), "halves": (9, 10.5), "nibbles": (17, 17)}
    output_cycles = 28


@offers(Isa.GENERIC, HybridConvolution)
@offers(Isa.GENERIC, MixedConvolution)
def convolution(layer: MixedConvolution, target: Target) -> Step | None:
    return None if target.goal is Goal.FLASH else band_step(GenericProduct(layer, target.goal, has_fpu=False))


@offers(Isa.GENERIC, MatrixProduct)
def matrix_product(layer: MatrixProduct, target: Target) -> Step | None:
    return matmul_step(GenericProduct(layer, target.goal))
