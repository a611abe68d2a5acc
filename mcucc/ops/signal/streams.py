"""Custom operators that remember the last stretch of a stream: four of TFLM's Signal library, and CIRCULAR_BUFFER."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcucc.ir import DType, Node, Shape, Tensor
from mcucc.ir.step import Kernel, Read, Step, Update, Write
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.copy import copy
from mcucc.ops.core.operands import require_types, require_vector, whole_option
from mcucc.ops.core.operator import Operator, register
from mcucc.targets.target import Target
from mcucc.util import limits
from mcucc.util.errors import require

STACK = 112
SUMS = {DType.INT16: "(int16_t)mcucc_clamp(a + b, INT16_MIN, INT16_MAX)", DType.FLOAT32: "a + b"}


def history(dtype: DType, size: int) -> Update:
    nbytes = size * dtype.itemsize
    require(nbytes <= limits.MAX_TENSOR_BYTES, f"it would remember {nbytes:,} bytes, which is over the limit")
    return Update(Tensor("history", dtype, (max(size, 1),), is_variable=True))


def counters(*first: int) -> Update:
    return Update(Tensor("counters", DType.INT32, (len(first),), data=np.array(first, np.int32), is_variable=True))


def stream_shape(node: Node, axes: int = 1) -> Shape:
    source = node.inputs[0]
    require(source.rank >= axes and source.size, f"its input is {source}, and needs {axes} or more axes of samples")
    return source.shape


def lower_delay(node: Node, target: Target) -> Iterator[Step]:
    source, delay = node.inputs[0], whole_option(node, "delay_length")
    lines = math.prod(source.shape[:-1])
    if delay == 0:
        yield copy(source, node.output)
        return
    yield Step(
        Kernel("portable/signal/signal_delay", stack=STACK),
        {"lines": lines, "samples": source.shape[-1], "delay": delay},
        (Read(source, lead=0), Write(node.output), history(DType.INT16, lines * delay), counters(0)),
        cycles=12 * source.size,
    )


class Framing(NamedTuple):
    """Each `step` new samples follow `kept` old ones, and the first `size` of all these are a frame."""

    step: int
    kept: int
    size: int
    wait: int
    """The steps before the first valid frame."""
    period: int = 1
    repeats_first: bool = False


def framing(node: Node) -> Framing:
    require_types(node, (), (DType.INT16, DType.BOOL))
    if node.op == "SignalStacker":
        step = whole_option(node, "num_channels", 1)
        require_vector(node.inputs[0], "its input", step)
        left, right = (whole_option(node, f"stacker_{side}_context") for side in ("left", "right"))
        count = left + 1 + right
        return Framing(
            step, (count - 1) * step, count * step, right, whole_option(node, "stacker_step", 1, count), True
        )
    step, prefill = whole_option(node, "frame_step", 1), whole_option(node, "prefill", 0, 1)
    size = whole_option(node, "frame_size", step if prefill else 1)
    require(stream_shape(node)[-1] % step == 0, f"{node.inputs[0]} is no whole number of steps of {step}")
    wait = (size - 1) // step
    return Framing(step, size - step, size, 0) if prefill else Framing(step, wait * step, size, wait)


def frames_shapes(node: Node) -> list[Shape]:
    how, shape = framing(node), node.inputs[0].shape
    return [(how.size,) if node.op == "SignalStacker" else (*shape[:-1], shape[-1] // how.step, how.size), ()]


def lower_frames(node: Node, target: Target) -> Iterator[Step]:
    source, how = node.inputs[0], framing(node)
    lines, steps = math.prod(source.shape[:-1]), source.shape[-1] // how.step
    state = history(DType.INT16, lines * how.kept), counters(how.wait, how.repeats_first)
    yield Step(
        Kernel("portable/signal/signal_frames", stack=STACK),
        {"lines": lines, "steps": steps, "step": how.step, "kept": how.kept, "size": how.size, "period": how.period},
        (Read(source), *map(Write, node.outputs), *state),
        cycles=10 * lines * steps * (how.size + how.kept),
    )


def overlap_add_shape(node: Node) -> Shape:
    *outer, frames, size = stream_shape(node, 2)
    return (*outer, frames * whole_option(node, "frame_step", 1, size))


def lower_overlap_add(node: Node, target: Target) -> Iterator[Step]:
    source, step = node.inputs[0], whole_option(node, "frame_step")
    (frames, size), lines = source.shape[-2:], math.prod(source.shape[:-2])
    if step == size:
        yield copy(source, node.output)
        return
    bindings = {"T": c_type(source.dtype), "sum": SUMS[source.dtype]}
    yield Step(
        Kernel("portable/signal/signal_overlap_add", suffix(source.dtype), bindings, STACK),
        {"lines": lines, "frames": frames, "size": size, "step": step},
        (Read(source, lead=0), Write(node.output), history(source.dtype, lines * (size - step))),
        cycles=16 * source.size,
    )


def circular_shape(node: Node) -> Shape:
    """Only the file's shape says how many slots there are."""
    source, output = node.inputs[0], node.output
    fits = source.rank == output.rank == 4 and source.shape[:2] == (1, 1) and output.size and source.size
    require(fits, f"it must take [1,1,W,C] to [1,SLOTS,W,C], and not {source} to {output}")
    return (1, output.shape[1], *source.shape[2:])


def circular_period(node: Node) -> int:
    if period := whole_option(node, "cycles_max", default=0):
        return period
    # TFLM guesses the period from the shape. For slots of [2,96] it goes by how many such operators it has prepared
    # before, in any model of the program, so the file alone does not say what the period is.
    require(
        node.output.shape[2:] != (2, 96),
        "its period cannot be told from slots of shape [2,96]; give it the option cycles_max",
    )
    return 1 if node.output.shape[1] in (5, 13, 25) else 2


def circular_caveats(node: Node) -> Iterator[str]:
    if not whole_option(node, "cycles_max", default=0):
        yield f"it has no option cycles_max, so its period is taken as {circular_period(node)}, as TFLM would"


def lower_circular(node: Node, target: Target) -> Iterator[Step]:
    source, output, period = node.inputs[0], node.output, circular_period(node)
    slots = output if output.is_variable else replace(output, is_variable=True, source_index=None)
    yield Step(
        Kernel("portable/signal/circular_buffer", stack=STACK),
        {"bytes": output.nbytes, "slot": source.nbytes, "period": period},
        (Read(source), Update(slots), counters(period)),
        cycles=2 * output.nbytes,
        error="PENDING" if period > 1 else None,
    )
    if slots is not output:
        yield copy(slots, output)


register(
    Operator(name="SignalDelay", is_custom=True, types=(DType.INT16,), shape=stream_shape, lower=lower_delay),
    *(
        Operator(
            name=name,
            is_custom=True,
            types=(DType.INT16,),
            outputs=2,
            keeps_type=False,
            difference="TFLM leaves a frame that is not valid unset. mcucc writes 0",
            shape=frames_shapes,
            lower=lower_frames,
        )
        for name in ("SignalFramer", "SignalStacker")
    ),
    Operator(
        name="SignalOverlapAdd", is_custom=True, types=tuple(SUMS), shape=overlap_add_shape, lower=lower_overlap_add
    ),
    Operator(
        name="CIRCULAR_BUFFER",
        is_custom=True,
        types=(DType.INT8,),
        note="Between its periods, a run ends here and returns `NAME_ERROR_PENDING`",
        shape=circular_shape,
        caveats=circular_caveats,
        lower=lower_circular,
    ),
)
