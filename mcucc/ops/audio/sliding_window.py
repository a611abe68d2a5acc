"""SLIDING_WINDOW keeps the latest values of a tensor, and ends the run early unless the nodes after it are due."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir import Node, Tensor
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Update
from mcucc.kernels.common.copy import copy
from mcucc.ops.control.variables import shift_in
from mcucc.ops.core.operator import ANY_TYPE, Operator, register
from mcucc.ops.signal.streams import STACK, counters
from mcucc.targets.target import Target


@options_class
class SlidingWindowOptions(NodeOptions):
    count: int
    """The values that are kept. The output has the first of their bytes, the oldest value first."""
    first: int
    period: int
    """The run goes on at the node's `first` call, and then once in every `period` calls."""


def lower(node: Node, target: Target) -> Iterator[Step]:
    source, options = node.inputs[0], node.options_as(SlidingWindowOptions)
    window = Tensor("window", source.dtype, (options.count * source.size,), is_variable=True)
    if options.first == options.period == 1:
        yield from shift_in(window, source)
    else:
        yield Step(
            Kernel("portable/signal/circular_buffer", stack=STACK),
            {"bytes": window.nbytes, "slot": source.nbytes, "period": options.period},
            (Read(source), Update(window), counters(options.first)),
            cycles=2 * CALL_CYCLES + (window.nbytes if source.nbytes % 4 == 0 else 7 * window.nbytes),
            error="PENDING",
        )
    yield copy(window, node.output, nbytes=node.output.nbytes)


register(
    Operator(name="SLIDING_WINDOW", is_internal=True, types=ANY_TYPE, shape=lambda node: node.output.shape, lower=lower)
)
