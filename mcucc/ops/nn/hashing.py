"""LSH_PROJECTION and HASHTABLE_LOOKUP."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node, Shape
from mcucc.ir.options import LshProjectionOptions
from mcucc.ir.step import Kernel, Read, Scratch, Step, Write
from mcucc.ops.core.operands import require_types, require_vector
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.core.traits import OutputScale
from mcucc.targets.target import Target
from mcucc.util.errors import require


def projection_shape(node: Node) -> Shape:
    (seeds, items), weights, kind = node.inputs[:2], node.optional(2), node.options_as(LshProjectionOptions).kind
    require_types(node, (DType.FLOAT32, None, DType.FLOAT32), (DType.INT32,))
    require(kind in ("SPARSE", "DENSE"), f"its type is {kind}, and must be SPARSE or DENSE")
    require(seeds.rank == 2 and 1 <= seeds.shape[1] <= 32, f"its seeds are {seeds}, and must be [N,BITS], to 32 bits")
    require(items.rank and items.size, f"input 1 is {items}, and needs an axis of items")
    if weights:
        require_vector(weights, "input 2", items.shape[0])
    return (seeds.shape[0] if kind == "SPARSE" else seeds.size,)


def lower_projection(node: Node, target: Target) -> Iterator[Step]:
    (seeds, items), weights, output = node.inputs[:2], node.optional(2), node.output
    count, size = items.shape[0], items.nbytes // items.shape[0]
    sparse = node.options_as(LshProjectionOptions).kind == "SPARSE"
    yield Step(
        Kernel("portable/nn/lsh_projection", stack=448),
        {"outputs": output.size, "bits": seeds.size // output.size, "sparse": sparse, "items": count, "bytes": size},
        (Read(seeds), Read(items), Read(weights) if weights else None, Write(output), Scratch(4 + size)),
        cycles=seeds.size * count * (600 + 20 * size),
    )


def lookup_shapes(node: Node) -> list[Shape]:
    wanted, keys, values = node.inputs
    require_types(node, (DType.INT32, DType.INT32), (values.dtype, DType.UINT8))
    require(values.rank and values.size, f"its values are {values}, and need a row for each key")
    require_vector(wanted, "input 0")
    require_vector(keys, "input 1", values.shape[0])
    return [(wanted.size, *values.shape[1:]), wanted.shape]


def lower_lookup(node: Node, target: Target) -> Iterator[Step]:
    wanted, keys, values = node.inputs
    yield Step(
        Kernel("portable/nn/hashtable_lookup", stack=96),
        {"count": wanted.size, "keys": keys.size, "bytes": values.nbytes // keys.size},
        (*map(Read, node.inputs), *map(Write, node.outputs)),
        cycles=6 * node.output.nbytes + 14 * wanted.size * keys.size.bit_length(),
    )


register(
    Operator(
        name="LSH_PROJECTION",
        types=ANY_TYPE,
        key=1,
        inputs=2,
        optional_inputs=1,
        keeps_type=False,
        shape=projection_shape,
        lower=lower_projection,
    ),
    Operator(
        name="HASHTABLE_LOOKUP",
        types=ANY_TYPE,
        key=2,
        inputs=3,
        outputs=2,
        keeps_type=False,
        output_scale=OutputScale.SAME,
        shape=lookup_shapes,
        lower=lower_lookup,
    ),
)
