"""L2_NORMALIZATION, LOCAL_RESPONSE_NORMALIZATION, the internal LAYER_NORM, and Circle's INSTANCE_NORM and RMS_NORM."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node, Quantization
from mcucc.ir.options import LocalNormOptions, NormOptions
from mcucc.ir.step import Binding, Field, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.weights import operand
from mcucc.ops.core.fused import check_fused, fused_range
from mcucc.ops.core.operator import Operator, register, same_shape
from mcucc.ops.core.traits import Kind, OutputScale, Weights
from mcucc.ops.core.vectors import check_output, require_last_axis, vector_step
from mcucc.targets.target import Target
from mcucc.util.errors import require

MAX_SQUARES = 1 << 15
L2_OUTPUTS = {DType.INT8: Quantization.per_tensor(1 / 128), DType.UINT8: Quantization.per_tensor(1 / 128, 128)}
RMS_NORM = Kernel("portable/nn/rms_norm", stack=96)


def check_l2(node: Node) -> Iterator[str]:
    source = node.inputs[0]
    require_last_axis(node)
    yield from check_fused(node, ["NONE"])
    if source.dtype is not DType.FLOAT32:
        yield from check_output(node, L2_OUTPUTS[source.dtype])
        if source.shape[-1] > MAX_SQUARES:
            yield f"the sum of {source.shape[-1]} squares could overflow, and the limit is {MAX_SQUARES}"


def lower_l2(node: Node, target: Target) -> Iterator[Step]:
    source = node.inputs[0]
    if source.dtype is DType.FLOAT32:
        yield vector_step(node, Kernel("portable/nn/float_l2_norm", stack=96), {}, 18)
    else:
        bindings: dict[str, Binding] = {"T": c_type(source.dtype), "middle": node.output.zero_point}
        kernel = Kernel("portable/nn/l2_norm", suffix(source.dtype), bindings, stack=112)
        yield vector_step(node, kernel, {"zero_point": source.zero_point}, 35)


def check_local(node: Node) -> Iterator[str]:
    require_last_axis(node)
    if node.options_as(LocalNormOptions).radius < 0:
        yield f"its radius is {node.options_as(LocalNormOptions).radius}, and must not be negative"


def lower_local(node: Node, target: Target) -> Iterator[Step]:
    options = node.options_as(LocalNormOptions)
    radius = min(options.radius, node.inputs[0].shape[-1])
    params = {"radius": radius, "bias": options.bias, "alpha": options.alpha, "beta": options.beta}
    yield vector_step(node, Kernel("portable/nn/local_norm", stack=144), params, 160 + 18 * radius, overlaps=False)


def channel_axis(node: Node) -> int:
    """In Circle files, a three-dimensional INSTANCE_NORM has its channels before its length."""
    return 1 if node.op == "INSTANCE_NORM" and node.inputs[0].rank == 3 else -1


def check_affine(node: Node) -> Iterator[str]:
    source, least = node.inputs[0], 3 if node.op == "INSTANCE_NORM" else 1
    require(source.rank >= least, f"input {source} has too few dimensions")
    yield from check_fused(node)
    channels = source.shape[channel_axis(node)]
    for tensor in node.operands[1:]:
        if tensor.dtype is not DType.FLOAT32 or tensor.size not in (1, channels):
            yield f"{tensor} must be float32, with one value or one for each of the {channels} channels"


def affine_params(node: Node) -> dict[str, Field]:
    gains, offsets = node.inputs[1], node.optional(2)
    steps = {"gain_step": gains.size > 1, "offset_step": bool(offsets and offsets.size > 1)}
    return {"epsilon": node.options_as(NormOptions).epsilon, **steps}


def lower_rms(node: Node, target: Target) -> Iterator[Step]:
    yield vector_step(node, RMS_NORM, affine_params(node), 25, operand(node.inputs[1]), operand(node.optional(2)))


def lower_layer_norm(node: Node, target: Target) -> Iterator[Step]:
    kernel, params = Kernel("portable/nn/layer_norm", stack=144), {"epsilon": node.options_as(NormOptions).epsilon}
    yield vector_step(node, kernel, params, 32, operand(node.inputs[1]), operand(node.optional(2)))


def lower_instance(node: Node, target: Target) -> Iterator[Step]:
    source, (low, high) = node.inputs[0], fused_range(node)
    channels, last = source.shape[channel_axis(node)], channel_axis(node) == -1
    size = source.size // source.shape[0] // channels
    sizes = {"batches": source.shape[0], "channels": channels, "size": size}
    steps = {"channel_step": 1 if last else size, "step": channels if last else 1}
    yield Step(
        Kernel("portable/nn/instance_norm", stack=128),
        {**sizes, **steps, **affine_params(node), "low": low, "high": high},
        (Read(source, in_place=True), operand(node.inputs[1]), operand(node.optional(2)), Write(node.output)),
        cycles=40 * source.size,
    )


register(
    Operator(
        name="L2_NORMALIZATION",
        types=(DType.INT8, DType.UINT8, DType.FLOAT32),
        rescales=True,
        kind=Kind.VECTOR,
        output_scale=OutputScale.FIXED,
        fixed_outputs=L2_OUTPUTS,
        check=check_l2,
        shape=same_shape,
        lower=lower_l2,
    ),
    Operator(
        name="LOCAL_RESPONSE_NORMALIZATION",
        types=(DType.FLOAT32,),
        kind=Kind.VECTOR,
        difference="TFLM does not have it, and LiteRT's reference kernel leaves out the last element of the window. "
        "mcucc sums the whole window, as TensorFlow and LiteRT's default kernel do",
        check=check_local,
        shape=same_shape,
        lower=lower_local,
    ),
    Operator(
        name="LAYER_NORM",
        is_internal=True,
        types=(DType.FLOAT32,),
        inputs=2,
        optional_inputs=1,
        kind=Kind.VECTOR,
        weights=Weights(1, 2, lambda node: 0),
        shape=same_shape,
        lower=lower_layer_norm,
    ),
    *(
        Operator(
            name=name,
            types=(DType.FLOAT32,),
            inputs=2,
            optional_inputs=1,
            note="Circle only",
            check=check_affine,
            shape=same_shape,
            lower=lower,
        )
        for name, lower in (("INSTANCE_NORM", lower_instance), ("RMS_NORM", lower_rms))
    ),
)
