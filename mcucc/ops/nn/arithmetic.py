"""How a layer with weights sums its products and scales the result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.ir import DType, Node, Tensor
from mcucc.ir.options import WeightedOptions
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.ops.core.fused import fused_range
from mcucc.ops.core.operands import has_int16_zero_point


def arithmetic_of(
    node: Node, source: Tensor, weights: Tensor, bias: Tensor | None, axis: int, *, float_product: bool = False
) -> Arithmetic:
    """Returns the arithmetic of a node. `axis` is the weights' axis of output channels."""
    sums_in_32_bits = bias.dtype is DType.INT32 if bias else node.options_as(WeightedOptions).has_int32_sums
    if has_int16_zero_point(source):
        bias = bias_with_zero_point(source, weights, bias, axis, sums_in_32_bits)
    arithmetic = Arithmetic.between(source, weights, bias, node.output, axis, float_product=float_product)
    arithmetic = replace(arithmetic, may_quantize_input=node.options_as(WeightedOptions).is_hybrid)
    return replace(arithmetic if sums_in_32_bits else arithmetic.widened(), clamp=fused_range(node))


def bias_with_zero_point(source: Tensor, weights: Tensor, bias: Tensor | None, axis: int, is_int32: bool) -> Tensor:
    """Returns a bias that makes up for the zero point of an int16 input, which the kernels do not subtract.

    The sum of (x - zero point) * w is the sum of x * w, less the zero point times the sum of the weights.
    """
    filters = np.moveaxis(weights.value, axis, 0).reshape(weights.shape[axis], -1).astype(np.int64) - weights.zero_point
    values = (bias.value.ravel() if bias else 0) - source.zero_point * filters.sum(axis=1)
    return Tensor.constant("bias", values.astype(np.int32 if is_int32 else np.int64))
