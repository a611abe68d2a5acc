"""Circle's GRU. Its inputs are the sequence, weights and a bias for it, the same for the state, and the first state."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import DType, Node, Shape, Tensor
from mcucc.ir.options import GruOptions
from mcucc.ir.step import Kernel, Step
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.recurrent import gate_stride
from mcucc.kernels.common.weights import as_float
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.recurrent.products import check_matrix, product_of
from mcucc.ops.recurrent.sequences import Layout, Recurrence, check_state, recur
from mcucc.targets.target import Target
from mcucc.util.errors import require


def layout_of(node: Node) -> Layout:
    """ONE's own files go by time first, whatever their option says."""
    source, recurrent, state = node.inputs[0], node.inputs[3], node.inputs[5]
    require(source.rank == 3 and recurrent.rank == 2, f"input {source} must be a sequence, and {recurrent} a matrix")
    return Layout.of(
        source, node.options_as(GruOptions).is_time_major or source.shape[0] * recurrent.shape[1] != state.size
    )


def check(node: Node) -> Iterator[str]:
    require(node.optional(3) and node.optional(5), "it needs six inputs, of which only the biases may be left out")
    layout, (source, weights, _, recurrent, _, state) = layout_of(node), node.inputs
    units = recurrent.shape[1]
    yield from check_matrix(source, weights, node.optional(2), 3 * units, source.shape[-1])
    yield from check_matrix(source, recurrent, node.optional(4), 3 * units, units)
    yield from check_state(state, source.dtype, layout.batches * units)


def shape(node: Node) -> Shape:
    source, state = node.inputs[0], node.inputs[5]
    sizes = (
        (*source.shape[:-1], node.inputs[3].shape[1]) if node.options_as(GruOptions).returns_sequences else state.shape
    )
    # ONE's tools differ in the axes of size 1 that they give it.
    return node.output.shape if node.output.size == math.prod(sizes) else sizes


def thirds(tensor: Tensor | None, axes: int) -> list[Tensor]:
    """Each gate's share of weights, with 2 axes, or of a bias, with 1."""
    if tensor is None:
        return []
    whole = as_float(tensor) if tensor.is_per_channel else tensor
    parts = np.split(whole.value if axes == 2 else whole.value.ravel(), 3)
    return [replace(whole, shape=part.shape, data=part) for part in parts]


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, weights, _, recurrent, _, state = node.inputs
    units = recurrent.shape[1]
    params = {"units": units, "stride": gate_stride(units)}
    cells = InnerLoop(Kernel("portable/recurrent/gru_cells", stack=96), params, cycles=145 * units)
    from_input = product_of(source, thirds(weights, 2), thirds(node.optional(2), 1))
    from_hidden = product_of(state, thirds(recurrent, 2), thirds(node.optional(4), 1))
    layer = Recurrence(source, state, None, from_input, from_hidden, cells)
    yield from recur(
        layer, layout_of(node), node.output, target, keeps_steps=node.options_as(GruOptions).returns_sequences
    )


register(
    Operator(
        name="GRU",
        types=(DType.FLOAT32,),
        inputs=2,
        optional_inputs=4,
        constants=(1, 2, 3, 4),
        note="Circle only",
        check=check,
        shape=shape,
        lower=lower,
    )
)
