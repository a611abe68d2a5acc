"""ADD_N and CUMSUM, which add up stored values and rescale only the result."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mcucc.ir import Array, DType, Node, Shape, Tensor
from mcucc.ir.options import CumulativeSumOptions
from mcucc.ir.step import CALL_CYCLES, Binding, Kernel, Read, Step, Write
from mcucc.kernels.common.c_types import c_type, declarations, initializers, needs, suffix
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.axes import axis_of, integer
from mcucc.ops.core.operator import (
    MANY,
    NUMBERS,
    PLAIN_INTEGERS,
    QUANTIZED,
    Operator,
    register,
    same_shape,
)
from mcucc.ops.core.traits import OutputScale
from mcucc.ops.elementwise.common import formula_step, same_types
from mcucc.ops.elementwise.fixed_functions import rounding_shift
from mcucc.ops.elementwise.formula import Formula, Rescaling, centred
from mcucc.targets.target import Target
from mcucc.util.errors import require

_TERM = Formula("term", "a + b", np.add)
_WRAPPING_TERM = Formula("wrapping_term", "(uint64_t)a + (uint64_t)b", np.add)
_DIFFERENCE = "On int8, TFLM counts the zero point once too often. mcucc gives the sum"


def _rescaling(node: Node, count: int) -> Rescaling:
    source = node.inputs[0]
    require(count << 8 * source.dtype.itemsize <= 1 << 31, f"the sum of {count} values could overflow")
    out = Rescaling.of(node.output, source.scale / node.output.scale)
    require(out.shift <= 18, "its output's scale is too small for its input's; quantise the model again")
    return out


def _rescaled(out: Rescaling, sums: Array) -> Array:
    """`mcucc_rescale_sum`."""
    return out.store(rounding_shift((sums * out.multiplier + (1 << 11)) >> 12, 19 - out.shift))


def _check_add_n(node: Node) -> Iterator[str]:
    yield from same_types(node)
    first = node.inputs[0]
    if other := next((tensor for tensor in node.inputs if tensor.shape != first.shape), None):
        yield f"its inputs {first} and {other} differ in shape"
    if first.dtype in QUANTIZED and len({tensor.scale for tensor in node.inputs}) > 1:
        yield "its inputs differ in scale; add them two at a time"


def _fold_add_n(node: Node) -> Array:
    if node.output.dtype not in QUANTIZED:
        return np.asarray(sum(tensor.value for tensor in node.inputs))
    sums = np.asarray(sum(centred(tensor.value, tensor) for tensor in node.inputs))
    return _rescaled(_rescaling(node, len(node.inputs)), sums)


def _lower_add_n(node: Node, target: Target) -> Iterator[Step]:
    (total, *terms), output = node.inputs, node.output
    is_scaled = output.dtype in QUANTIZED
    is_short = output.dtype.itemsize == 1 and len(node.inputs) <= 128
    dtype = output.dtype if not is_scaled else DType.INT16 if is_short else DType.INT32
    add = _WRAPPING_TERM if output.dtype in PLAIN_INTEGERS else _TERM
    for index, term in enumerate(terms, 1):
        following = output if index == len(terms) and not is_scaled else Tensor(output.name, dtype, output.shape)
        yield formula_step(add, (total, term), following, target)
        total = following
    if is_scaled:
        params = {"offset": sum(each.zero_point for each in node.inputs), "out": _rescaling(node, len(node.inputs))}
        finish = Formula("total", "mcucc_rescale_sum(&p->out, a - p->offset)", np.asarray, params, "core/scaling", 40)
        yield formula_step(finish, (total,), output, target)
    elif not terms:
        yield copy(total, output)


def _axis(node: Node) -> int:
    return axis_of(integer(node.inputs[1], "axis"), node.inputs[0].rank)


def _cumsum_shape(node: Node) -> Shape:
    _axis(node)
    return node.inputs[0].shape


def _fold_cumsum(node: Node) -> Array:
    source, axis, direction = (
        node.inputs[0],
        _axis(node),
        -1 if node.options_as(CumulativeSumOptions).is_reversed else 1,
    )
    terms = centred(source.value, source) if source.dtype in QUANTIZED else source.value
    sums = np.insert(np.cumsum(np.moveaxis(terms, axis, 0)[::direction], axis=0), 0, 0, axis=0)
    sums = np.moveaxis(
        (sums[:-1] if node.options_as(CumulativeSumOptions).is_exclusive else sums[1:])[::direction], 0, axis
    )
    return _rescaled(_rescaling(node, source.shape[axis]), sums) if source.dtype in QUANTIZED else sums


def _lower_cumsum(node: Node, target: Target) -> Iterator[Step]:
    source, axis, is_reversed = node.inputs[0], _axis(node), node.options_as(CumulativeSumOptions).is_reversed
    length, inner = source.shape[axis], math.prod(source.shape[axis + 1 :])
    params = {}
    bindings: dict[str, Binding] = {"term": "input[i]", "result": "total"}
    bindings["Sum"] = "float" if source.dtype is DType.FLOAT32 else "uint64_t"
    if source.dtype in QUANTIZED:
        params = {"zero_point": source.zero_point, "out": _rescaling(node, length)}
        bindings = {"term": "input[i] - p->zero_point", "result": "mcucc_rescale_sum(&p->out, total)", "Sum": "int32_t"}
        bindings["header"] = needs("core/scaling")
    yield Step(
        Kernel(
            "portable/elementwise/cumsum",
            suffix(source.dtype),
            {**bindings, "T": c_type(source.dtype), "fields": declarations(params)},
            stack=248,
        ),
        {
            "outer": math.prod(source.shape[:axis]),
            "length": length,
            "inner": inner,
            "first": (length - 1) * inner if is_reversed else 0,
            "step": -inner if is_reversed else inner,
            "exclusive": int(node.options_as(CumulativeSumOptions).is_exclusive),
            **initializers(params),
        },
        (Read(source, in_place=True), Write(node.output)),
        cycles=CALL_CYCLES + source.size * (50 if params else 12),
    )


register(
    Operator(
        name="ADD_N",
        types=NUMBERS,
        optional_inputs=MANY,
        rescales=True,
        output_scale=OutputScale.FREE,
        unportable_types=QUANTIZED,
        difference=_DIFFERENCE,
        check=_check_add_n,
        shape=same_shape,
        fold=_fold_add_n,
        lower=_lower_add_n,
    ),
    Operator(
        name="CUMSUM",
        types=NUMBERS,
        inputs=2,
        constants=(1,),
        rescales=True,
        output_scale=OutputScale.FREE,
        unportable_types=QUANTIZED,
        difference=_DIFFERENCE,
        shape=_cumsum_shape,
        fold=_fold_cumsum,
        lower=_lower_cumsum,
    ),
)
