"""RNN and its two sequence operators."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mcucc.ir import DType, Node
from mcucc.ir.step import Kernel
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.recurrent.products import check_matrix, product_of
from mcucc.ops.recurrent.sequences import Layout, Recurrence, Recurrent, activation, both_directions, check_state
from mcucc.targets.target import Target
from mcucc.util.errors import require

NOTE = "Weights may also be float16 or int8 (hybrid)"


def rnn_units(node: Node) -> int:
    require(node.inputs[1].rank == 2, f"weights {node.inputs[1]} must be a matrix")
    return node.inputs[1].shape[0]


def check_rnn(node: Node, layout: Layout) -> Iterator[str]:
    (source, weights, recurrent, bias, hidden), units = node.inputs, rnn_units(node)
    activation(node)
    yield from check_matrix(source, weights, bias, units, source.shape[-1])
    yield from check_matrix(source, recurrent, None, units, units)
    yield from check_state(hidden, source.dtype, layout.batches * units)


def rnn(node: Node, target: Target) -> Recurrence:
    (source, weights, recurrent, bias, hidden), units, function = node.inputs, rnn_units(node), activation(node)
    kernel = Kernel("portable/recurrent/rnn_cells", function.variant, {"activation": function}, stack=64)
    cells = InnerLoop(kernel, {"units": units}, cycles=60 * units)
    return Recurrence(
        source, hidden, None, product_of(source, [weights], [bias]), product_of(hidden, [recurrent]), cells
    )


_FORWARD = Recurrent(lambda node: [node], check_rnn, rnn_units, rnn)
_BOTH = replace(_FORWARD, directions=lambda node: both_directions(node, (node.inputs[1:5], node.inputs[5:9]), 9))
_RNN = Operator(
    name="RNN",
    types=(DType.FLOAT32,),
    inputs=5,
    constants=(1, 2, 3),
    narrow_weights=(1, 2),
    note=NOTE,
    check=_FORWARD.check,
    shape=_FORWARD.shape,
    lower=_FORWARD.lower,
)
register(
    _RNN,
    replace(_RNN, name="UNIDIRECTIONAL_SEQUENCE_RNN"),
    Operator(
        name="BIDIRECTIONAL_SEQUENCE_RNN",
        types=(DType.FLOAT32,),
        inputs=9,
        optional_inputs=3,
        outputs=None,
        constants=(1, 2, 3, 5, 6, 7),
        narrow_weights=(1, 2, 5, 6),
        note=f"{NOTE}. An auxiliary input has no weights of its own",
        check=_BOTH.check,
        shape=_BOTH.shape,
        lower=_BOTH.lower,
    ),
)
