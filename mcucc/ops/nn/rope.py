"""Circle's ROPE, the rotary position embedding. Its inputs are the vectors, the sines and the cosines."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import DType, Node
from mcucc.ir.options import RopeOptions
from mcucc.ir.step import Field, Kernel, Read, Step, Write
from mcucc.kernels.common.weights import operand
from mcucc.ops.core.operator import Operator, register, same_shape
from mcucc.ops.core.walks import broadcast_strides, loops, walk
from mcucc.ops.elementwise.common import broadcast_shape
from mcucc.targets.target import Target
from mcucc.util.errors import require


def check(node: Node) -> Iterator[str]:
    source, sines, cosines = node.inputs
    require(source.rank and source.shape[-1] % 2 == 0, f"input {source} must have vectors of an even length")
    alike = sines.dtype is cosines.dtype is DType.FLOAT32 and sines.shape == cosines.shape
    if not alike or sines.shape[-1:] != source.shape[-1:] or broadcast_shape(source.shape, sines.shape) != source.shape:
        yield f"the tables {sines} and {cosines} do not match input {source}"
    if node.options_as(RopeOptions).mode not in ("GPT_NEOX", "GPT_J"):
        yield f"the mode {node.options_as(RopeOptions).mode} is neither GPT_NEOX nor GPT_J"


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, sines, cosines = node.inputs
    depth, halves = source.shape[-1], node.options_as(RopeOptions).mode == "GPT_NEOX"
    params: dict[str, Field] = {
        "vectors": source.size // depth,
        "depth": depth,
        "step": 1 if halves else 2,
        "partner": depth // 2 if halves else 1,
        "angles": walk(loops(source.shape[:-1], broadcast_strides(sines.shape, source.rank)[:-1])),
    }
    arguments = (Read(source, in_place=True), operand(sines), operand(cosines), Write(node.output))
    yield Step(Kernel("portable/nn/rope", stack=112), params, arguments, cycles=14 * source.size)


register(
    Operator(
        name="ROPE", types=(DType.FLOAT32,), inputs=3, note="Circle only", check=check, shape=same_shape, lower=lower
    )
)
