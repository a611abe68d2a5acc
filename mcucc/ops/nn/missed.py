"""Says which condition of the tuned kernels a layer has missed, for `inspect` to show."""

from __future__ import annotations

from mcucc import kernels
from mcucc.ir import DType
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.layers import Convolution, Depthwise, Spatial
from mcucc.targets.target import Target


def missed_by(layer: Spatial, arithmetic: Arithmetic, target: Target) -> str:
    """For a convolution or a fully connected layer that gets the portable kernel."""
    weights, bias, source = arithmetic.weights, arithmetic.bias, arithmetic.source
    if arithmetic.is_float and not target.has_fpu:
        return "it is in float, and this chip has no floating-point unit; `mcucc quantize` makes it int8"
    if not weights.is_constant or (bias and not bias.is_constant):
        return "its weights or biases are computed as the model runs"
    if not arithmetic.axis and weights.shape[-1] != layer.input_channels:
        return f"its channels are in {layer.input_channels // weights.shape[-1]} groups"
    if fields := arithmetic.filtering():
        kind = Depthwise if arithmetic.axis else Convolution
        if reason := kernels.unmet(kind(**vars(layer), **fields), target):
            return reason
    if weights.zero_point and not arithmetic.is_float:
        return "its weights have a zero point"
    if source.dtype is weights.dtype is arithmetic.output.dtype is DType.INT8:
        return "no tuned kernel for this CPU takes its shape"
    return f"no tuned kernel for this CPU takes it with {source.dtype} values and {weights.dtype} weights"
