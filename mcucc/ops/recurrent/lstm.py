"""LSTM and its two sequence operators."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcucc import kernels
from mcucc.ir import ABSENT, Array, DType, Node, Tensor
from mcucc.ir.fixed_point import quantize_multiplier, round_away
from mcucc.ir.options import LstmOptions
from mcucc.ir.step import Binding, Field, Kernel
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.inner_loop import InnerLoop
from mcucc.kernels.common.recurrent import LstmCells, gate_stride
from mcucc.kernels.common.weights import as_float, is_float_operand
from mcucc.ops.core.operands import check_symmetric, has_int16_zero_point
from mcucc.ops.core.operator import Operator, register
from mcucc.ops.core.traits import Gates
from mcucc.ops.elementwise.fixed_functions import sigmoid_table
from mcucc.ops.nn.arithmetic import bias_with_zero_point
from mcucc.ops.recurrent.products import check_matrix, product_loop, product_of
from mcucc.ops.recurrent.sequences import Layout, Recurrence, Recurrent, activation, both_directions, check_state
from mcucc.targets.target import Target
from mcucc.util.errors import require

# The positions of a gate's input weights, recurrent weights, peephole, bias and layer-norm gains.
FORGET, CANDIDATE, OUTPUT, INPUT = (2, 6, 10, 13, 21), (3, 7, 24, 14, 22), (4, 8, 11, 15, 23), (1, 5, 9, 12, 20)
PROJECTION, PROJECTION_BIAS, HIDDEN, CELL = 16, 17, 18, 19


@dataclass(frozen=True)
class Gate:
    weights: Tensor
    recurrent: Tensor
    peephole: Tensor | None
    bias: Tensor | None
    gains: Tensor | None


def gates_of(node: Node) -> list[Gate]:
    """In the kernels' order. Without an input gate, the forget gate does its work."""
    require(
        node.options_as(LstmOptions).kernel_type != "BASIC",
        "the basic kernel is not supported; convert the model again",
    )
    needed = (*FORGET[:2], *CANDIDATE[:2], *OUTPUT[:2], HIDDEN, CELL, *(INPUT[:2] if node.optional(INPUT[0]) else ()))
    for position in needed:
        require(node.optional(position), f"input {position} is missing")
    return [
        Gate(node.inputs[weights], node.inputs[recurrent], *map(node.optional, rest))
        for weights, recurrent, *rest in (FORGET, CANDIDATE, OUTPUT, INPUT)
        if node.optional(weights)
    ]


def sizes(node: Node) -> tuple[int, int]:
    """Of the cell state, and of the hidden state."""
    recurrent = gates_of(node)[0].recurrent
    require(recurrent.rank == 2, f"weights {recurrent} must be a matrix")
    return recurrent.shape[0], recurrent.shape[1]


def check(node: Node, layout: Layout) -> Iterator[str]:
    source, gates, (units, outputs) = node.inputs[0], gates_of(node), sizes(node)
    is_float = source.dtype is DType.FLOAT32
    for gate in gates:
        yield from check_matrix(source, gate.weights, gate.bias, units, source.shape[-1])
        yield from check_matrix(source, gate.recurrent, None, units, outputs)
        for vector in filter(None, (gate.peephole, gate.gains)):
            if is_float and not (vector.size == units and is_float_operand(vector)):
                yield f"{vector} must have a real value for each of its {units} cells"
    if projection := node.optional(PROJECTION):
        yield from check_matrix(source, projection, node.optional(PROJECTION_BIAS), outputs, units)
    elif outputs != units:
        yield f"{units} cells cannot give {outputs} outputs without a projection"
    yield from check_state(node.inputs[HIDDEN], source.dtype, layout.batches * outputs)
    yield from check_state(node.inputs[CELL], source.dtype if is_float else DType.INT16, layout.batches * units)
    activation(node)
    if not is_float:
        yield from check_integer(node, gates)


def is_plain(node: Node, gates: Sequence[Gate]) -> bool:
    has_extras = node.optional(PROJECTION) or any(gate.peephole or gate.gains for gate in gates)
    return len(gates) == 4 and not has_extras and node.options_as(LstmOptions).activation == "TANH"


def check_integer(node: Node, gates: Sequence[Gate]) -> Iterator[str]:
    hidden, cell = node.inputs[HIDDEN], node.inputs[CELL]
    if not is_plain(node, gates):
        yield (
            "a quantised LSTM must have four gates and tanh, and no peephole, projection or layer normalisation; "
            "quantise only its weights"
        )
    yield from check_symmetric(hidden, cell)
    if not (2.0**-24 <= cell.scale <= 4 and hidden.scale >= 2.0**-24):
        yield f"its states have the scales {hidden.scale:g} and {cell.scale:g}; quantise the model again"


def float_cells(node: Node, gates: Sequence[Gate], target: Target) -> InnerLoop:
    def values(tensor: Tensor | None) -> Field:
        return as_float(tensor).value if tensor else None

    (units, outputs), matrix, function = sizes(node), node.optional(PROJECTION), activation(node)
    # Without a projection, the kernel's type is still needed. That of the forget gate is shipped anyway.
    product = product_of(node.inputs[0], [matrix or gates[0].recurrent], [matrix and node.optional(PROJECTION_BIAS)])
    projection = product_loop(product, target)
    options = node.options_as(LstmOptions)
    cell_clip, output_clip = (clip if clip > 0 else math.inf for clip in (options.cell_clip, options.projection_clip))
    if is_plain(node, gates):
        kernel = Kernel("portable/recurrent/plain_lstm_cells", stack=160, code_bytes=1200)
        return InnerLoop(kernel, {"units": units, "stride": gate_stride(units), "clip": cell_clip}, 60 + 218 * units)
    params: dict[str, Field] = {
        "units": units,
        "stride": gate_stride(units),
        "outputs": outputs,
        "coupled": len(gates) == 3,
        "cell_clip": cell_clip,
        "output_clip": output_clip if matrix else math.inf,
        "peepholes": tuple(values(gate.peephole) for gate in gates),
        "gains": tuple(values(gate.gains) for gate in gates),
        "offsets": tuple(values(gate.gains and gate.bias) for gate in gates),
        "projection": projection.params if matrix else {"count": 0},
    }
    variant = f"{function.variant}_{projection.kernel.variant}"
    bindings = {"activation": function, "projection": projection.kernel}
    return InnerLoop(
        Kernel("portable/recurrent/float_lstm_cells", variant, bindings, stack=96 + projection.kernel.stack),
        params,
        cycles=390 * units + (projection.cycles if matrix else 0),
        macs=projection.macs if matrix else 0,
    )


def centred_sigmoid() -> Array:
    """The logistic function less 1/2, in Q16, at 513 steps of 1/24 around 0."""
    upper = np.append(sigmoid_table(), 65535).astype(np.int32) - 32768
    return np.concatenate([-upper[:0:-1], upper]).astype(np.int16)


def integer_cells(node: Node, target: Target) -> InnerLoop:
    hidden, cell, clip = node.inputs[HIDDEN], node.inputs[CELL], node.options_as(LstmOptions).cell_clip
    shift = 12 + round_away(math.log2(cell.scale))
    cells = LstmCells(
        hidden.dtype,
        sizes(node)[0],
        input_scaling=quantize_multiplier(2.0**-30 / cell.scale),
        output_scaling=quantize_multiplier(2.0**-30 / hidden.scale),
        zero_point=hidden.zero_point,
        cell_limit=int(min(clip / cell.scale, 32767)) if clip > 0 else 32768,
        tanh_scaling=(3 << max(shift, 0), max(-shift, 0)),
        table=centred_sigmoid(),
    )
    bindings: dict[str, Binding] = {"T": c_type(cells.dtype), "bits": 8 * cells.dtype.itemsize}
    kernel = Kernel("portable/recurrent/lstm_cells", suffix(cells.dtype), bindings, stack=128)
    return kernels.tuned_loop(cells, target) or InnerLoop(kernel, cells.params, cycles=150 * cells.units)


def recurrence(node: Node, target: Target) -> Recurrence:
    source, hidden, gates = node.inputs[0], node.inputs[HIDDEN], gates_of(node)
    biases = [None if gate.gains else gate.bias for gate in gates]
    if has_int16_zero_point(source):
        biases = [bias_with_zero_point(source, gate.weights, gate.bias, 0, is_int32=False) for gate in gates]
    return Recurrence(
        source,
        hidden,
        node.inputs[CELL],
        product_of(source, [gate.weights for gate in gates], biases),
        product_of(hidden, [gate.recurrent for gate in gates]),
        float_cells(node, gates, target) if source.dtype is DType.FLOAT32 else integer_cells(node, target),
        node.outputs[1] if len(node.outputs) > 1 else None,
    )


def caveats(node: Node) -> Iterator[str]:
    hidden, output = node.inputs[HIDDEN], node.output
    if output.dtype is not DType.FLOAT32 and (hidden.scale, hidden.zero_point) != (output.scale, output.zero_point):
        yield (
            "its output is quantised unlike its hidden state. mcucc copies the state without rescaling it, as "
            "TensorFlow Lite Micro does, so results differ from the float model's"
        )


def directions(node: Node) -> list[Node]:
    inputs = node.inputs + [ABSENT] * (39 - len(node.inputs))
    return both_directions(node, (inputs[1:18] + inputs[35:37], inputs[18:35] + inputs[37:39]), 39)


_FORWARD = Recurrent(lambda node: [node], check, lambda node: sizes(node)[1], recurrence)
_BOTH = replace(_FORWARD, directions=directions)
_LSTM = Operator(
    name="LSTM",
    types=(DType.INT8, DType.INT16, DType.FLOAT32),
    optional_inputs=23,
    constants=(*range(1, HIDDEN), *range(20, 24)),
    rescales=True,
    narrow_weights=(*range(1, 9), PROJECTION),
    note="Only float32 has coupled gates, peepholes, a projection or layer normalisation, and may have float16 or "
    "int8 (hybrid) weights",
    difference="With hybrid weights, TFLM gives NaN. mcucc gives the float result",
    check=_FORWARD.check,
    shape=_FORWARD.shape,
    caveats=caveats,
    lower=_FORWARD.lower,
)
_GATES = Gates(
    weights=tuple(gate[0] for gate in (FORGET, CANDIDATE, OUTPUT, INPUT)),
    recurrent=tuple(gate[1] for gate in (FORGET, CANDIDATE, OUTPUT, INPUT)),
    biases=tuple(gate[3] for gate in (FORGET, CANDIDATE, OUTPUT, INPUT)),
    hidden=HIDDEN,
    cell=CELL,
)
register(
    _LSTM,
    replace(_LSTM, name="UNIDIRECTIONAL_SEQUENCE_LSTM", gates=_GATES, unportable_types=(DType.INT16,)),
    # Its states are inputs and no variables, and its second output is the last cell state.
    replace(
        _LSTM,
        name="LSTM_WITH_CELL_STATE",
        is_internal=True,
        types=(DType.FLOAT32,),
        outputs=2,
        shape=lambda node: [(*node.inputs[0].shape[:-1], sizes(node)[1]), node.inputs[CELL].shape],
    ),
    Operator(
        name="BIDIRECTIONAL_SEQUENCE_LSTM",
        types=(DType.FLOAT32,),
        optional_inputs=47,
        outputs=None,
        constants=tuple(range(1, 35)),
        narrow_weights=(*range(1, 9), PROJECTION, *range(18, 26), 33),
        note="Weights may also be float16 or int8 (hybrid). An auxiliary input has no weights of its own",
        check=_BOTH.check,
        shape=_BOTH.shape,
        lower=_BOTH.lower,
    ),
)
