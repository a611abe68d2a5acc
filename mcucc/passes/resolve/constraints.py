"""The constraints that follow from an Operator's fields. Each is yielded as the sentence that the user sees."""

from __future__ import annotations

import math
from collections.abc import Iterator

from mcucc.ir import ABSENT, DType, Node, Shape, Tensor
from mcucc.ops.core.operator import MANY, Operator
from mcucc.util import limits

_SCALED_TYPES = (DType.INT4, DType.INT8, DType.UINT8, DType.INT16)
_NEAREST_TYPES = {DType.INT4: DType.INT8, DType.COMPLEX128: DType.COMPLEX64}


def arity_causes(node: Node, operator: Operator) -> Iterator[str]:
    least, most = operator.inputs, operator.inputs + operator.optional_inputs
    if not least <= len(node.inputs) <= most:
        wanted = f"at least {least}" if most >= MANY else f"{least} to {most}" if most > least else str(least)
        yield f"it has {len(node.inputs)} inputs, and needs {wanted}"
    else:
        required = node.inputs if operator.optional_inputs >= MANY else node.inputs[:least]
        if ABSENT in required:
            yield f"input {required.index(ABSENT)} is missing"
    if operator.outputs not in (None, len(node.outputs)):
        yield f"it has {len(node.outputs)} outputs, and needs {operator.outputs}"


def type_causes(node: Node, operator: Operator) -> Iterator[str]:
    key = node.optional(operator.key)
    if any(tensor.dtype is DType.STRING for tensor in (*node.operands, *node.outputs)):
        yield "it works on strings, which have no fixed size; handle the text outside the model"
    elif key and key.dtype not in operator.types:
        supported = ", ".join(map(str, operator.types))
        yield f"input {operator.key} is {key.dtype}; convert the model so that it is one of {supported}"
    elif key and operator.keeps_type and any(tensor.dtype is not key.dtype for tensor in node.outputs):
        yield f"its output must be {key.dtype}, like input {operator.key}"
    elif odd := [tensor.dtype for tensor in (*node.operands, *node.outputs) if not tensor.dtype.is_numeric]:
        yield f"it has an operand of type {odd[0]}, which has no fixed size; export the model with static shapes"
    elif any(tensor.dtype is DType.INT4 and not tensor.is_constant for tensor in node.operands):
        yield "only weights may be int4; convert the activations to int8"
    elif any(tensor.dtype is DType.COMPLEX128 for tensor in (*node.operands, *node.outputs)):
        yield "it works on complex128; convert the model so that it uses complex64"


def quantization_causes(node: Node, operator: Operator) -> Iterator[str]:
    for role, tensors in (("input", node.inputs), ("output", node.outputs)):
        for index, tensor in enumerate(tensors):
            if fault := _quantization_fault(tensor, rescales=operator.rescales and tensor.dtype in _SCALED_TYPES):
                yield f"{role} {index} {fault}; quantise the model again, with a representative data set"


def interface_fault(tensor: Tensor) -> str | None:
    """Returns why the generated header cannot declare this input or output, and what to do about it."""
    if not tensor.dtype.is_numeric:
        return f"is of type {tensor.dtype}, which has no fixed size. Use numbers instead."
    if tensor.dtype in _NEAREST_TYPES:
        return f"is of type {tensor.dtype}, which mcucc cannot pass in C. Use {_NEAREST_TYPES[tensor.dtype]} instead."
    fault = _quantization_fault(tensor, rescales=False)
    return fault and f"{fault}. Quantise the model again."


def _quantization_fault(tensor: Tensor, *, rescales: bool) -> str | None:
    quantization = tensor.quantization
    if quantization is None:
        return f"is {tensor.dtype} and has no scale" if rescales else None
    low, high = tensor.dtype.limits
    for zero_point in (min(quantization.zero_points), max(quantization.zero_points)):
        if not low <= zero_point <= high:
            return f"has the zero point {zero_point}, which is no {tensor.dtype}"
    if not rescales:
        return None
    if tensor.is_per_channel and not tensor.is_constant:
        return f"has {len(quantization.scales)} scales, and only weights may have more than one"
    # Weights that are all zero may have the scale 0.
    if quantization.scales == (0,) and (not tensor.is_constant or tensor.value.any()):
        return "has the scale 0"
    return None


def constant_causes(node: Node, operator: Operator) -> Iterator[str]:
    for index in operator.constants:
        tensor = node.optional(index)
        if tensor and not tensor.is_constant:
            yield (
                f"input {index} is computed at run time, and must be a constant for every shape to be known; "
                "export the model with static shapes"
            )


def size_causes(tensor: Tensor, shape: Shape) -> Iterator[str]:
    """Yields the reason, if there is one, why `tensor` cannot take this shape."""
    if len(shape) > limits.MAX_RANK:
        yield f"a tensor would have {len(shape)} axes, and the limit is {limits.MAX_RANK}"
    elif min(shape, default=0) < 0:
        yield f"a tensor would have the shape {list(shape)}"
    elif math.prod(max(size, 1) for size in shape) * tensor.dtype.itemsize > limits.MAX_TENSOR_BYTES:
        yield f"{tensor.dtype}{list(shape)} is over the limit of {limits.MAX_TENSOR_BYTES:,} bytes for a tensor"
    elif (each := tensor.quantization) and len(each.scales) not in (1, *shape[each.axis :][:1]):
        yield f"a tensor of shape {list(shape)} has {len(each.scales)} scales along axis {each.axis}"
