"""What all layers with weights ask of their operands."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node, Tensor
from mcucc.kernels.common.weights import is_float_operand
from mcucc.ops.core.fused import check_fused
from mcucc.ops.core.operands import check_symmetric

TYPES = (DType.INT8, DType.INT16, DType.UINT8, DType.FLOAT32)
WEIGHTS_NOTE = "int8 and int16 take int8 or int4 weights; float32 also takes float16, int8 and int4 (hybrid)"

_INTEGER_WEIGHTS = {
    DType.INT8: (DType.INT8, DType.INT4),
    DType.INT16: (DType.INT8, DType.INT4, DType.INT16),
    DType.UINT8: (DType.UINT8,),
}


def check_arithmetic(node: Node, source: Tensor, weights: Tensor, bias: Tensor | None, axis: int) -> Iterator[str]:
    """`axis` is the weights' axis of output channels."""
    yield from check_fused(node)
    yield from check_operands(source, weights, bias, node.output, axis)


def check_operands(source: Tensor, weights: Tensor, bias: Tensor | None, output: Tensor, axis: int) -> Iterator[str]:
    channels, quantization = weights.shape[axis], weights.quantization
    if not weights.size:
        yield f"its weights {weights} are empty"
    if bias and bias.size != channels:
        yield f"bias {bias} does not match its {channels} output channels"
    if source.dtype is DType.FLOAT32:
        if not all(is_float_operand(tensor) for tensor in (weights, bias) if tensor):
            yield "with float input it needs weights and bias that are float32, or constant and float16 or quantised"
        return
    if weights.dtype not in _INTEGER_WEIGHTS[source.dtype] or (weights.dtype is DType.INT4 and not weights.is_constant):
        yield f"{source.dtype} input cannot be combined with {weights.dtype} weights"
    elif quantization is None:
        yield "its weights have no scale"
    elif len(quantization.scales) > 1 and (len(quantization.scales), quantization.axis) != (channels, axis):
        yield f"its weights need one scale, or one for each of the {channels} output channels"
    elif len(set(quantization.zero_points)) > 1 or not -128 <= weights.zero_point <= 255:
        yield "its weights need the same zero point in every channel"
    yield from check_symmetric(weights)
    if not weights.is_constant or (bias and not bias.is_constant):  # Only constants can take in the zero point.
        yield from check_symmetric(source)
    if bias and bias.dtype is not DType.INT32 and (source.dtype, bias.dtype) != (DType.INT16, DType.INT64):
        yield f"{source.dtype} input cannot be combined with a bias of {bias.dtype}"
