"""Mixed convolutions have their inner loop in mixed_sums.S. Their costs are the cycles of a Cortex-M0+."""

from __future__ import annotations

from mcucc.ir import DType
from mcucc.ir.step import Kernel, Step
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
    value_cycles = {"bytes": (2, 17), "halves": (2, 25), "nibbles": (2, 35)}
    output_cycles = 70

    def sums(self, pixels: int) -> Kernel:
        plain, values = super().sums(pixels), self.layer.value_type
        load = {DType.INT8: "ldrsb", DType.UINT8: "ldrb", DType.INT16: "ldrsh"}[values]
        bindings = {**plain.bindings, "load": load, "value_bytes": values.itemsize}
        return Kernel("thumb/mixed/mixed_sums", plain.variant, bindings, code_bytes=260)


@offers(Isa.THUMB, HybridConvolution)
@offers(Isa.THUMB, MixedConvolution)
def convolution(layer: MixedConvolution, target: Target) -> Step | None:
    return None if target.goal is Goal.FLASH else band_step(ThumbProduct(layer, target.goal, has_fpu=False))


@offers(Isa.THUMB, MatrixProduct)
def matrix_product(layer: MatrixProduct, target: Target) -> Step | None:
    return matmul_step(ThumbProduct(layer, target.goal))
