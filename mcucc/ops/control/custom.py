"""The user's own operators, each computed by a C function that the user names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcucc.ir import ABSENT, Array, DType, Node, Shape, Tensor
from mcucc.ir.dtype import TYPE_CODES
from mcucc.ir.options import CustomOptions, options_class
from mcucc.ir.step import Field, Kernel, Read, Step, Update, Write
from mcucc.ops.core.operator import ANY_TYPE, MANY, Operator, register
from mcucc.targets.target import Target
from mcucc.util.errors import require

OP = "CUSTOM"
STACK_ALLOWANCE = 512
"""The bytes of stack that are set aside for the user's function, which mcucc cannot measure."""
MAX_POINTERS = 64


@options_class
class FunctionOptions(CustomOptions):
    """The C function to call. Only `--custom-op` makes these options, so a model file cannot name a function."""

    name: str
    has_input: tuple[bool, ...]


def bind_function(node: Node, name: str) -> None:
    given, has_input = node.options_as(CustomOptions), tuple(each is not ABSENT for each in node.inputs)
    node.options = FunctionOptions(name=name, has_input=has_input, fields=given.fields, raw=given.raw)
    node.op, node.inputs = OP, node.operands


def stored_shapes(node: Node) -> list[Shape]:
    is_bound = isinstance(node.options, FunctionOptions)
    require(is_bound, f"this custom operator has no name; give its C function with --custom-op {OP}=my_function")
    count = len(node.options_as(FunctionOptions).has_input) + len(node.outputs)
    require(1 <= count <= MAX_POINTERS, f"it has {count} inputs and outputs, and needs 1 to {MAX_POINTERS}")
    for tensor in (*node.inputs, *node.outputs):
        require(tensor.dtype in TYPE_CODES, f"a C function cannot be given a tensor of {tensor.dtype}")
    for index, tensor in enumerate(node.outputs):
        require(not any(tensor.dynamic_axes), f"output {index} has a dynamic shape; export it with a static one")
    return [tensor.shape for tensor in node.outputs]


def c_string(text: str) -> Array:
    return np.frombuffer(text.encode(errors="replace") + b"\0", np.uint8)


def description(tensor: Tensor | None) -> Field:
    if tensor is None:
        return {"bytes": 0}
    return {
        "type": TYPE_CODES[tensor.dtype],
        "rank": tensor.rank,
        "shape": np.array(tensor.shape, np.int32),
        "bytes": tensor.nbytes,
        "scale": tensor.scale,
        "zero_point": int(np.clip(tensor.zero_point, *DType.INT32.limits)),
    }


def option(key: str, value: Any) -> Field:
    """An option that is neither text nor numbers gets only its key. The function finds its value in the raw bytes."""
    items = value if isinstance(value, tuple) else (value,)
    if isinstance(value, str):
        return {"key": c_string(key), "text": c_string(value)}
    if not all(isinstance(item, int | float) for item in items):
        return {"key": c_string(key)}
    with np.errstate(all="ignore"):
        reals = np.array(items, np.float64)
        integers = np.nan_to_num(reals).clip(*DType.INT32.limits).astype(np.int32)
        return {"key": c_string(key), "count": len(items), "integers": integers, "reals": reals.astype(np.float32)}


def lower(node: Node, target: Target) -> Iterator[Step]:
    function, given = node.options_as(FunctionOptions), iter(node.inputs)
    inputs = [next(given) if is_there else None for is_there in function.has_input]
    counts = {"inputs": len(inputs), "outputs": len(node.outputs), "options": len(function.fields)}
    reads, writes = ([f"{role}_{i}" for i in range(counts[f"{role}s"])] for role in ("input", "output"))
    kernel = Kernel(
        "portable/control/custom",
        "_".join([function.name, *map(str, counts.values())]),
        {
            **counts,
            "function": function.name,
            "pointers": ", ".join([*(f"const void *{x}" for x in reads), *(f"void *{x}" for x in writes)]),
            "reads": ", ".join(reads) or "NULL",
            "writes": ", ".join(writes) or "NULL",
        },
        stack=STACK_ALLOWANCE + 64 + 12 * len(reads + writes),
    )
    yield Step(
        kernel,
        {
            "tensors": tuple(map(description, (*inputs, *node.outputs, None))),
            "options": (*(option(*item) for item in function.fields.items()), {"key": None}),
            "raw_options": np.frombuffer(function.raw, np.uint8) if function.raw else None,
            "raw_bytes": len(function.raw),
        },
        (*(None if x is None else Update(x) if x.is_variable else Read(x) for x in inputs), *map(Write, node.outputs)),
        cycles=10 * sum(tensor.size for tensor in node.outputs),
        error="CUSTOM",
    )


register(
    Operator(
        name=OP,
        is_custom=True,
        types=ANY_TYPE,
        inputs=0,
        optional_inputs=MANY,
        outputs=None,
        keeps_type=False,
        note="Your own C function, named with `--custom-op`",
        shape=stored_shapes,
        lower=lower,
    )
)
