"""SVDF: features of the input, each filtered over its last few values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import DType, Node, Shape, Tensor
from mcucc.ir.options import SvdfOptions
from mcucc.ir.step import Binding, Field, Kernel, Read, Scratch, Step, Update, Write
from mcucc.kernels.common.arithmetic import Arithmetic
from mcucc.kernels.common.c_types import c_type
from mcucc.kernels.common.inner_loop import cycles_in
from mcucc.kernels.common.recurrent import Product
from mcucc.kernels.common.weights import as_float, operand
from mcucc.ops.core.fused import fused_activation
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.nn.weight_checks import check_operands
from mcucc.ops.recurrent.products import check_matrix, gate_of, product_loop, product_of
from mcucc.ops.recurrent.sequences import activation, check_state
from mcucc.targets.target import Target
from mcucc.util.errors import require


def by_unit(node: Node) -> Tensor:
    """The time weights, with a row for all the filters of each output."""
    weights = node.inputs[2]
    if weights.is_per_channel and node.output.dtype is DType.FLOAT32:
        weights = as_float(weights)
    values = weights.value.reshape(weights.shape[0] // node.options_as(SvdfOptions).rank, -1)
    return replace(weights, shape=values.shape, data=values)


def check(node: Node) -> Iterator[str]:
    require(node.optional(4), "input 4 is missing")
    (source, features, times, _, state), rank = node.inputs, node.options_as(SvdfOptions).rank
    matrices = source.rank == times.rank == 2 and source.size and times.size
    require(matrices, f"input {source} and weights {times} must be matrices")
    require(rank > 0 and times.shape[0] % rank == 0, f"its {times.shape[0]} filters cannot have the rank {rank}")
    require(state.is_variable and state is not source, "its state must be a variable tensor of its own")
    if source.dtype is DType.FLOAT32:
        activation(node)
        yield from check_state(state, source.dtype, source.shape[0] * times.size)
    else:
        require(times.dtype in (DType.INT8, DType.INT16), f"its time weights are {times.dtype}, not int8 or int16")
        per_tensor = all(each.quantization and len(each.quantization.scales) == 1 for each in (features, times))
        require(per_tensor, "its weights must have one scale each")
        require(not node.optional(3) or node.inputs[3].dtype is DType.INT32, "its bias must be int32")
        yield from check_state(state, times.dtype, source.shape[0] * times.size)
    yield from check_matrix(source, features, None, times.shape[0], source.shape[1])
    yield from check_operands(
        replace(state, dtype=source.dtype if source.dtype is DType.FLOAT32 else times.dtype),
        by_unit(node),
        node.optional(3),
        node.output,
        0,
    )


def shape(node: Node) -> Shape:
    return node.inputs[0].shape[0], node.inputs[2].shape[0] // node.options_as(SvdfOptions).rank


def in_float32(arithmetic: Arithmetic, output: Tensor) -> Arithmetic:
    """TFLM works out this operator's multipliers in single precision."""
    if arithmetic.is_float:
        return arithmetic
    with np.errstate(over="ignore"):
        scale = np.float32(arithmetic.source.scale) * np.float32(arithmetic.weights.scale) / np.float32(output.scale)
    return replace(arithmetic, scales=(float(scale),))


def lower(node: Node, target: Target) -> Iterator[Step]:
    (source, features, times, _, state), output = node.inputs, node.output
    product = Product((in_float32(product_of(source, [features]).gates[0], state),))
    extract = product_loop(product, target)
    filtering = Arithmetic.between(state, by_unit(node), node.optional(3), output, 0, float_product=True)
    filtering = in_float32(filtering, output)

    own: dict[str, Binding]
    if filtering.is_float:
        function = activation(node)
        own = {"stored_feature": "feature", "activation": function}
        variant = f"{filtering.variant}_{function.variant}"
    else:
        # The zero point is added last, and wraps, as in TFLM.
        low, high = state.dtype.limits
        own = {
            "stored_feature": f"mcucc_clamp(feature, {low}, {high}) + arithmetic.input_zero_point",
            "activation": "",
        }
        variant = filtering.variant
    gate, rank, memory = gate_of(source).dtype, node.options_as(SvdfOptions).rank, times.shape[1]
    bindings = {
        **filtering.bindings,
        **own,
        "In": c_type(source.dtype),
        "Gate": c_type(gate),
        "extract": extract.kernel,
        "is_integer": int(not filtering.is_float),
        "rank": rank,
        "memory": memory,
    }
    params: dict[str, Field] = {
        "batches": source.shape[0],
        "depth": source.shape[1],
        "units": output.shape[1],
        "extract": extract.params,
        "arithmetic": filtering.params,
    }
    scratch = Scratch(product.outputs * gate.itemsize + extract.scratch_bytes)
    yield Step(
        Kernel(
            "portable/recurrent/svdf",
            f"{variant}_{rank}x{memory}_{extract.kernel.name}",
            bindings,
            stack=112 + extract.kernel.stack,
        ),
        params,
        (Read(source), operand(filtering.weights), filtering.bias_operand, Update(state), Write(output), scratch),
        cycles=source.shape[0] * extract.cycles + 5 * state.size + 55 * output.size,
        macs=source.shape[0] * extract.macs + state.size,
        inner_cycles=cycles_in(extract, calls=source.shape[0]),
    )


def caveats(node: Node) -> Iterator[str]:
    if node.inputs[0].dtype is DType.INT8 and fused_activation(node) != "NONE":
        ignored = fused_activation(node)
        yield f"{ignored} is ignored, as TensorFlow Lite Micro ignores it on int8. Make it an operator of its own"


register(
    Operator(
        name="SVDF",
        types=(DType.INT8, DType.FLOAT32),
        inputs=3,
        optional_inputs=2,
        constants=(1, 2),
        narrow_weights=(1, 2),
        rescales=True,
        note="int8 has an int8 or int16 state; float32 may have float16 or int8 (hybrid) weights",
        check=check,
        shape=shape,
        caveats=caveats,
        lower=lower,
    )
)
