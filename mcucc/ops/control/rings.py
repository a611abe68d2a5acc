"""A convolution or pool in a streaming model. It keeps the latest input rows in the state, and gives one row a run.

The node's inputs are the window and the new rows, followed by the layer's own.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import DType, Node, Tensor, like
from mcucc.ir.options import NodeOptions, SlidingOptions, options_class
from mcucc.ir.step import (
    CALL_CYCLES,
    Argument,
    FirstRow,
    Kernel,
    Read,
    ReadValue,
    ReadWindow,
    RowCount,
    Step,
    Update,
    Write,
    WriteRows,
    steps_in,
)
from mcucc.kernels.common.copy import copy
from mcucc.ops.control.variables import shift_in
from mcucc.ops.core.operator import ANY_TYPE, OPERATORS, Operator, register
from mcucc.targets.target import Goal, Target

STREAMING_LAYER = "STREAMING_LAYER"


@options_class
class StreamingLayerOptions(NodeOptions):
    layer: str
    """The name of the convolution's or pool's operator."""
    layer_options: SlidingOptions


def lower(node: Node, target: Target) -> list[Step]:
    """The window is a ring buffer, unless a kernel is so much faster on rows in order that moving them pays."""
    window, frame = node.inputs[:2]
    ordered = replace(window, data=None, is_variable=False)
    shifted = [*shift_in(window, frame), copy(window, ordered), *_layer(node, ordered, node.output, target)]
    ring = None if target.goal is Goal.FLASH else _in_ring(node, target)
    return ring if ring and _cycles(ring) < _cycles(shifted) else shifted


def _cycles(steps: list[Step]) -> int:
    return sum(step.cycles for step in steps if not (step.is_copy and step.reads[0].tensor.is_variable))


def _layer(node: Node, source: Tensor, output: Tensor, target: Target) -> list[Step]:
    streaming = node.options_as(StreamingLayerOptions)
    options = replace(streaming.layer_options, strides=(1, streaming.layer_options.strides[1]))
    layer = Node(streaming.layer, [source, *node.inputs[2:]], [output], options)
    return list(steps_in(OPERATORS[layer.op].lower(layer, target)))


def _in_ring(node: Node, target: Target) -> list[Step] | None:
    """Returns Steps that read the window as a ring buffer, or None if the layer's kernel cannot.

    Kernels already read their input rows from rings. So the layer is lowered for an image that goes round the ring
    twice, where the window of output row r starts in slot r. Each run computes the row of the oldest slot.
    """
    (window, frame), output = node.inputs[:2], node.output
    rows = window.shape[1]
    image = like(window, (1, 2 * rows - 1, *window.shape[2:]))
    step, *others = _layer(node, image, replace(output, shape=(1, rows, *output.shape[2:])), target)
    starts_anywhere = step.rows == rows and step.row_multiple == 1 and not any(each.kept for each in step.scratch)
    if (
        others
        or not starts_anywhere
        or not all(isinstance(each, ReadWindow) for each in step.reads if each.tensor is image)
    ):
        return None
    oldest = Tensor("oldest", DType.INT32, (), data=np.zeros((), np.int32), is_variable=True)

    def for_one_row(argument: Argument) -> Iterator[Argument]:
        match argument:
            case ReadWindow():
                yield from (Read(window), rows)
            case WriteRows():
                yield Write(output)
            case FirstRow():
                yield ReadValue(oldest)
            case RowCount(per_row):
                yield per_row
            case _:
                yield argument

    row_bytes = window.nbytes // rows
    push = Step(
        Kernel("portable/control/ring_push", stack=80),
        {"rows": rows, "new_rows": frame.nbytes // row_bytes, "row_bytes": row_bytes},
        (Read(frame), Update(window), Update(oldest)),
        cycles=CALL_CYCLES + frame.nbytes,
    )
    arguments = tuple(each for argument in step.arguments for each in for_one_row(argument))
    return [push, Step(step.kernel, step.params, arguments, cycles=step.cycles_for(1), macs=step.macs // rows)]


register(
    Operator(
        name=STREAMING_LAYER,
        is_internal=True,
        types=ANY_TYPE,
        inputs=2,
        optional_inputs=2,
        shape=lambda node: node.output.shape,
        lower=lower,
    )
)
