"""What recurrent operators share: directions, the layout of sequences, state, and the loop over time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mcucc.ir import ABSENT, DType, Node, Shape, Tensor
from mcucc.ir.cost import Rereads
from mcucc.ir.options import ActivationOptions, RecurrentOptions
from mcucc.ir.step import Argument, Field, Kernel, Read, Scratch, Step, Update, Write
from mcucc.kernels.common.c_types import c_type
from mcucc.kernels.common.copy import copy
from mcucc.kernels.common.inner_loop import InnerLoop, cycles_in
from mcucc.kernels.common.recurrent import Product
from mcucc.ops.recurrent.products import gate_of, product_loop
from mcucc.targets.target import Target
from mcucc.util.errors import require

ACTIVATIONS = {
    "NONE": "x",
    "RELU": "mcucc_fmaxf(x, 0.0f)",
    "RELU6": "mcucc_clampf(x, 0.0f, 6.0f)",
    "RELU_N1_TO_1": "mcucc_clampf(x, -1.0f, 1.0f)",
    "TANH": "mcucc_tanhf(x)",
    "SIGN_BIT": "(float)(mcucc_float_bits(x) >> 31)",
}


def activation(node: Node) -> Kernel:
    name = node.options_as(ActivationOptions).activation
    require(name in ACTIVATIONS, f"the activation {name} is none of {', '.join(ACTIVATIONS)}")
    return Kernel("portable/recurrent/activation", name.lower(), {"expression": ACTIVATIONS[name]})


@dataclass(frozen=True)
class Layout:
    """How the vectors of an input follow one another. An input of two dimensions is a single step."""

    batches: int
    steps: int
    time_major: bool

    @staticmethod
    def of(source: Tensor, time_major: bool) -> Layout:
        require(source.rank in (2, 3) and source.size, f"input {source} must have two or three dimensions, none empty")
        if source.rank == 2:
            return Layout(source.shape[0], 1, False)
        return Layout(source.shape[int(time_major)], source.shape[int(not time_major)], time_major)

    def timeline(self, size: int, start: int, backward: bool) -> dict[str, Field]:
        batch, step = (size, size * self.batches) if self.time_major else (size * self.steps, size)
        return {
            "start": start + backward * (self.steps - 1) * step,
            "batch": batch,
            "step": -step if backward else step,
        }


@dataclass(frozen=True)
class Recurrence:
    """One direction of a layer."""

    source: Tensor
    hidden: Tensor
    memory: Tensor | None
    """An LSTM's cell state."""
    from_input: Product
    from_hidden: Product
    cells: InnerLoop
    last_memory: Tensor | None = None
    """An output in which the cell state is kept, so that it ends up with the last one."""


def check_state(state: Tensor, dtype: DType, size: int) -> Iterator[str]:
    if state.dtype is not dtype or state.size != size:
        yield f"its state {state} must be {size} values of {dtype}"


def recur(
    layer: Recurrence,
    layout: Layout,
    output: Tensor,
    target: Target,
    *,
    backward: bool = False,
    column: int = 0,
    keeps_steps: bool = True,
) -> Iterator[Step]:
    """The hidden state goes to each output vector from `column` on. Without `keeps_steps`, only the last is kept."""
    states: list[Argument] = []
    for state, output_state in ((layer.hidden, None), (layer.memory, layer.last_memory)):
        if state and not state.is_variable:  # it gives the first value of every run
            first, state = state, output_state or replace(state, data=None, source_index=None)
            yield copy(first, state)
        states.append(Update(state) if state else None)

    source, cells, gate = layer.source, layer.cells, gate_of(layer.source).dtype
    from_input, from_hidden = product_loop(layer.from_input, target), product_loop(layer.from_hidden, target)
    depth, size = layer.from_input.depth, layer.from_hidden.depth
    gates = max(layer.from_input.outputs, size + -size % 4)
    width = output.shape[-1] if keeps_steps else size
    params: dict[str, Field] = {
        "batches": layout.batches,
        "steps": layout.steps,
        "hidden_size": size,
        "memory_size": layer.from_input.rows,
        "gates": gates,
        "reads": layout.timeline(depth, 0, backward),
        "writes": layout.timeline(width, column, backward) if keeps_steps else {"batch": size, "step": 0},
        "input": from_input.params,
        "recurrent": from_hidden.params,
        "cells": cells.params,
    }
    parts = {"cells": cells.kernel, "input": from_input.kernel, "recurrent": from_hidden.kernel}
    variant = "_".join(dict.fromkeys(part.name for part in parts.values()))
    stack = 128 + max(part.stack for part in parts.values())
    kernel = Kernel(
        "portable/recurrent/recurrent", variant, {"T": c_type(source.dtype), "Gate": c_type(gate), **parts}, stack
    )

    vectors = layout.batches * layout.steps
    scratch = Scratch(2 * gates * gate.itemsize + max(from_input.scratch_bytes, from_hidden.scratch_bytes))
    yield Step(
        kernel,
        params,
        (Read(source), Write(output), *states, scratch),
        cycles=vectors * (from_input.cycles + from_hidden.cycles + cells.cycles + 80 + size),
        macs=vectors * (from_input.macs + from_hidden.macs + cells.macs),
        rereads=Rereads(vectors),
        missed=from_input.missed,
        inner_cycles=cycles_in(from_input, from_hidden, cells, calls=vectors),
    )


def both_directions(node: Node, halves: Sequence[list[Tensor]], auxiliary: int) -> list[Node]:
    """A bidirectional node as two, with the inputs of the operator that goes only forwards.

    The input at index `auxiliary`, if it is there, is that of the backward direction.
    """
    source, second = node.inputs[0], node.optional(auxiliary) or node.inputs[0]
    unlinked = all(tensor is ABSENT for tensor in node.inputs[auxiliary + 1 :])
    require(unlinked, "weights for an auxiliary input are not supported; concatenate the two inputs before this layer")
    require((second.dtype, second.shape[:-1]) == (source.dtype, source.shape[:-1]), f"{second} does not match {source}")
    require(node.outputs, "it has no output")
    return [
        replace(node, inputs=[source, *halves[0]], outputs=node.outputs[:1]),
        replace(node, inputs=[second, *halves[1]], outputs=node.outputs[-1:]),
    ]


@dataclass(frozen=True)
class Recurrent:
    """An operator's functions, from those for one direction."""

    directions: Callable[[Node], list[Node]]
    check_direction: Callable[[Node, Layout], Iterable[str]]
    hidden_size: Callable[[Node], int]
    recurrence: Callable[[Node, Target], Recurrence]

    def check(self, node: Node) -> Iterator[str]:
        if any(tensor.is_variable and node.inputs.count(tensor) > 1 for tensor in node.inputs):
            yield "one variable tensor serves as two of its inputs"
        for direction in self.directions(node):
            yield from self.check_direction(direction, _layout(direction))

    def shape(self, node: Node) -> Shape | list[Shape]:
        sizes = [self.hidden_size(direction) for direction in self.directions(node)]
        if len(sizes) == 1 or node.options_as(RecurrentOptions).merges_outputs:
            return *node.inputs[0].shape[:-1], sum(sizes)
        return [(*node.inputs[0].shape[:-1], size) for size in sizes]

    def lower(self, node: Node, target: Target) -> Iterator[Step]:
        column = 0
        for index, direction in enumerate(self.directions(node)):
            layer = self.recurrence(direction, target)
            yield from recur(layer, _layout(node), direction.output, target, backward=index > 0, column=column)
            column += self.hidden_size(direction) if node.options_as(RecurrentOptions).merges_outputs else 0


def _layout(node: Node) -> Layout:
    return Layout.of(node.inputs[0], node.options_as(RecurrentOptions).is_time_major)
