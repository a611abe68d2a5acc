"""How a layer with weights sums its products and scales the result."""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import DType, Node, Tensor
from mcucc.ir.options import WeightedOptions
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.ops.core.fused import fused_range


def arithmetic_of(
    node: Node, source: Tensor, weights: Tensor, bias: Tensor | None, axis: int, *, float_product: bool = False
) -> Arithmetic:
    """`axis` is that of the weights' output channels."""
    sums_in_32_bits = bias.dtype is DType.INT32 if bias else node.options_as(WeightedOptions).has_int32_sums
    arithmetic = Arithmetic.between(source, weights, bias, node.output, axis, float_product=float_product)
    return replace(arithmetic if sums_in_32_bits else arithmetic.widened(), clamp=fused_range(node))
