"""LSTM, GRU and RNN. The usual forms run on our recurrent kernels, and any other as a loop over time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

from mcucc.formats.onnx.builder import Builder, blank, constant
from mcucc.formats.onnx.loops import repeat
from mcucc.formats.onnx.operators.matrices import dense
from mcucc.formats.onnx.operators.quantization import dequantize
from mcucc.formats.onnx.table import MICROSOFT, READERS, Floats, Results, Texts, reads
from mcucc.ir import ABSENT, DType, Tensor
from mcucc.ir.options import Activation, GruOptions, LstmOptions, RecurrentOptions, ReverseSequenceOptions
from mcucc.util.errors import require

Function: TypeAlias = Callable[[Tensor], Tensor]
States: TypeAlias = list[Tensor]
"""The hidden state, and for an LSTM the cell state. Each is [batch, units]."""

# Each activation that a recurrent layer may have, with the attributes that it takes from the layer's lists.
_ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"), ()),
    **dict.fromkeys(("LeakyRelu", "ThresholdedRelu", "Elu"), ("alpha",)),
    "HardSigmoid": ("alpha", "beta"),
}


@dataclass(frozen=True)
class _Direction:
    """One direction of a layer. The gates lie one after another along the first axis, in ONNX's order."""

    weights: Tensor
    recurrent: Tensor
    bias: Tensor
    recurrent_bias: Tensor
    peepholes: Tensor | None


@dataclass(frozen=True)
class _Cell:
    activations: Texts
    """The usual ones."""
    step: Callable[[Builder, _Direction, Sequence[Function], Tensor, States], States]
    kernel: Callable[[Builder, _Direction, Tensor, States], tuple[Tensor, States]] | None
    """Gives the hidden state of every step, and the last states. It needs the usual activations."""


def _layer(
    b: Builder,
    cell: _Cell,
    x: Tensor,
    weights: tuple[Sequence[Tensor], Sequence[Tensor]],
    bias: Tensor | None,
    lengths: Tensor | None,
    first: Sequence[Tensor | None],
    peepholes: Tensor | None = None,
    *,
    activation_alpha: Floats = (),
    activation_beta: Floats = (),
    activations: Texts = (),
    clip: float = 0.0,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int = 0,
    layout: Literal[0, 1] = 0,
) -> Results:
    """`weights` has those for the input and those for the state, each with a matrix for each direction."""
    require(x.rank == 3 and x.size, f"its input {x} must have three axes, none empty")
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    x, first = b.move_axis(x, layout, 0), [each and b.move_axis(each, layout, 0) for each in first]
    if lengths and lengths.is_constant and (lengths.value == x.shape[0]).all():
        lengths = None
    names = activations or cell.activations * len(backwards)
    functions = _functions(
        b, names, {"alpha": list(activation_alpha), "beta": list(activation_beta)}, clip, len(cell.activations)
    )
    is_usual = names[: len(cell.activations) * len(backwards)] == cell.activations * len(backwards)
    outputs, last = [], []
    for index, (is_backward, matrix, recurrent) in enumerate(zip(backwards, *weights, strict=True)):
        gates, units = recurrent.shape
        biases = b.split(b.item(bias, 0, index) if bias else b.full((2 * gates,), 0, x.dtype), 0, [gates] * 2)
        one = _Direction(matrix, recurrent, biases[0], biases[1], peepholes and b.item(peepholes, 0, index))
        states = [b.item(each, 0, index) if each else b.full((x.shape[1], units), 0, x.dtype) for each in first]
        source = _reversed(b, x, lengths) if is_backward else x
        is_stored = all(each.is_constant for each in vars(one).values() if each)
        if cell.kernel and is_usual and is_stored and not (clip or lengths or b.for_tflite):
            steps, states = cell.kernel(b, one, source, states)
        else:
            own = functions[index * len(cell.activations) :]
            steps, states = _step_by_step(b, partial(cell.step, b, one, own), source, states, lengths)
        outputs.append(_reversed(b, steps, lengths) if is_backward else steps)
        last.append(states)
    sequence = b.move_axis(b.stack(outputs, 1), 2, 0 if layout else 2)
    return sequence, *(b.stack(states, layout) for states in zip(*last, strict=True))


def _functions(b: Builder, names: Texts, numbers: dict[str, list[float]], clip: float, count: int) -> list[Function]:
    """A direction has `count` of them. The clip is for the gates, and so not for an LSTM's third."""

    def function(index: int, name: str) -> Function:
        name = next((known for known in _ACTIVATIONS if known.lower() == name.lower()), "")
        require(name, f"its activations must be among {', '.join(_ACTIVATIONS)}")
        attributes = {key: numbers[key].pop(0) for key in _ACTIVATIONS[name] if numbers[key]}
        read: Callable[..., Any] = READERS["", name].function
        return lambda x: read(b, b.clamp(x, -clip, clip) if clip and index % count < 2 else x, **attributes)

    return [function(index, name) for index, name in enumerate(names)]


def _reversed(b: Builder, x: Tensor, lengths: Tensor | None) -> Tensor:
    options = ReverseSequenceOptions(time_axis=0, batch_axis=1)
    return b.op("REVERSE_SEQUENCE", x, lengths, options=options) if lengths else b.reverse(x, [0])


def _step_by_step(
    b: Builder, step: Callable[[Tensor, States], States], x: Tensor, first: States, lengths: Tensor | None
) -> tuple[Tensor, States]:
    """Past its length, a sequence keeps its states and gives zeros."""

    def turn(counter: Tensor, states: States) -> tuple[States, list[Tensor]]:
        following = step(b.gather(x, counter), states)
        if not lengths:
            return following, following[:1]
        runs = b.reshape(b.test("LESS", counter, b.cast(lengths, DType.INT32)), (-1, 1))
        return [b.where(runs, *pair) for pair in zip(following, states, strict=True)], [b.where(runs, following[0], 0)]

    if x.shape[0] == 1:
        last, (item,) = turn(constant(0, DType.INT32), first)
        return b.stack([item], 0), last
    last, (steps,) = repeat(b, x.shape[0], first, turn)
    return steps, last


def _gates(b: Builder, x: Tensor, count: int, axis: int = 0) -> list[Tensor]:
    size = x.shape[axis] // count
    return [b.slice(x, {axis: slice(gate * size, (gate + 1) * size)}) for gate in range(count)]


def _directions(b: Builder, *weights: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    first, second = ([b.item(each, 0, index) for index in range(min(each.shape[0], 3))] for each in weights)
    return first, second


def _sums(b: Builder, one: _Direction, x: Tensor, hidden: Tensor) -> Tensor:
    return b.add(dense(b, x, one.weights, b.add(one.bias, one.recurrent_bias)), dense(b, hidden, one.recurrent))


def _rnn_step(b: Builder, one: _Direction, functions: Sequence[Function], x: Tensor, states: States) -> States:
    return [functions[0](_sums(b, one, x, states[0]))]


def _rnn_kernel(
    b: Builder, one: _Direction, x: Tensor, states: States, activation: Activation
) -> tuple[Tensor, States]:
    operands = b.compact(one.weights), b.compact(one.recurrent), b.add(one.bias, one.recurrent_bias), states[0]
    options = RecurrentOptions(activation=activation, is_time_major=True)
    steps = b.op("UNIDIRECTIONAL_SEQUENCE_RNN", x, *operands, options=options)
    return steps, [b.item(steps, 0, -1)]


@reads("RNN", attributes_of=_layer)
def rnn(
    b: Builder,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    **attributes: Any,
) -> Results:
    is_relu = attributes["activations"][:1] == ("Relu",)
    cell = _Cell(
        ("Relu" if is_relu else "Tanh",), _rnn_step, partial(_rnn_kernel, activation="RELU" if is_relu else "TANH")
    )
    return _layer(b, cell, x, _directions(b, w, r), bias, lengths, [hidden], **attributes)


def _gru_step(
    b: Builder, one: _Direction, functions: Sequence[Function], x: Tensor, states: States, resets_after: bool
) -> States:
    (hidden,), (gate, squash) = states, functions[:2]
    from_input = _gates(b, dense(b, x, one.weights, one.bias), 3, 1)
    matrices, biases = _gates(b, one.recurrent, 3), _gates(b, one.recurrent_bias, 3)
    update, reset = (gate(b.add(from_input[at], dense(b, hidden, matrices[at], biases[at]))) for at in (0, 1))
    if resets_after:
        recalled = b.mul(reset, dense(b, hidden, matrices[2], biases[2]))
    else:
        recalled = dense(b, b.mul(reset, hidden), matrices[2], biases[2])
    candidate = squash(b.add(from_input[2], recalled))
    return [b.add(candidate, b.mul(update, b.sub(hidden, candidate)))]


def _gru_kernel(b: Builder, one: _Direction, x: Tensor, states: States) -> tuple[Tensor, States]:
    operands = b.compact(one.weights), one.bias, b.compact(one.recurrent), one.recurrent_bias, states[0]
    steps = b.op("GRU", x, *operands, options=GruOptions(is_time_major=True, returns_sequences=b.wanted[0]))
    steps = b.reshape(steps, (-1, *states[0].shape))
    return steps, [b.item(steps, 0, -1)]


@reads("GRU", attributes_of=_layer, note="On a kernel if linear_before_reset is 1, as PyTorch and Keras set it")
def gru(
    b: Builder,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    *,
    linear_before_reset: int = 0,
    **attributes: Any,
) -> Results:
    step = partial(_gru_step, resets_after=bool(linear_before_reset))
    cell = _Cell(("Sigmoid", "Tanh"), step, _gru_kernel if linear_before_reset else None)
    return _layer(b, cell, x, _directions(b, w, r), bias, lengths, [hidden], **attributes)


def _lstm_step(b: Builder, one: _Direction, functions: Sequence[Function], x: Tensor, states: States) -> States:
    (hidden, memory), (gate, squash, squash_memory) = states, functions[:3]
    sums = _gates(b, _sums(b, one, x, hidden), 4, 1)

    def opened(at: int, seen: Tensor) -> Tensor:
        return gate(b.add(sums[at], b.mul(seen, _gates(b, one.peepholes, 3)[at])) if one.peepholes else sums[at])

    memory = b.add(b.mul(opened(2, memory), memory), b.mul(opened(0, memory), squash(sums[3])))
    return [b.mul(opened(1, memory), squash_memory(memory)), memory]


def _lstm_kernel(b: Builder, one: _Direction, x: Tensor, states: States) -> tuple[Tensor, States]:
    def reordered(gates: Sequence[Tensor]) -> list[Tensor]:
        """From input, output, forget and candidate, to input, forget, candidate and output."""
        return [b.compact(gate) for gate in (gates[0], *gates[2:], gates[1])]

    inputs = [
        x,
        *reordered(_gates(b, one.weights, 4)),
        *reordered(_gates(b, one.recurrent, 4)),
        *(reordered(_gates(b, one.peepholes, 3)) if one.peepholes else [ABSENT] * 3),
        *reordered(_gates(b, b.add(one.bias, one.recurrent_bias), 4)),
        *(ABSENT, ABSENT, *states),
    ]
    op, count = ("LSTM_WITH_CELL_STATE", 2) if any(b.wanted[2:]) else ("UNIDIRECTIONAL_SEQUENCE_LSTM", 1)
    options = LstmOptions(activation="TANH", is_time_major=True)
    steps, *memory = b.several(op, inputs, [blank(x) for _ in range(count)], options)
    return steps, [b.item(steps, 0, -1), *memory]


_LSTM = _Cell(("Sigmoid", "Tanh", "Tanh"), _lstm_step, _lstm_kernel)


@reads("LSTM", attributes_of=_layer)
def lstm(
    b: Builder,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Tensor | None = None,
    hidden: Tensor | None = None,
    memory: Tensor | None = None,
    peepholes: Tensor | None = None,
    *,
    input_forget: Literal[0] = 0,
    **attributes: Any,
) -> Results:
    return _layer(b, _LSTM, x, _directions(b, w, r), bias, lengths, [hidden, memory], peepholes, **attributes)


@reads("DynamicQuantizeLSTM", domain=MICROSOFT, attributes_of=_layer, note="A float LSTM with int8 weights")
def hybrid_lstm(
    b: Builder,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None,
    lengths: Tensor | None,
    hidden: Tensor | None,
    memory: Tensor | None,
    peepholes: Tensor | None,
    *scaling: Tensor,
    input_forget: Literal[0] = 0,
    **attributes: Any,
) -> Results:
    """Its matrices are transposed, and `scaling` is a scale and a zero point for each."""

    def real(*operands: Tensor) -> list[Tensor]:
        directions = ([b.item(each, 0, index) for each in operands] for index in range(min(w.shape[0], 3)))
        return [b.transpose(dequantize(b, *each), (1, 0)) for each in directions]

    require(len(scaling) == 4, "the file is damaged: it lacks its scales")
    weights = real(w, *scaling[:2]), real(r, *scaling[2:])
    return _layer(b, _LSTM, x, weights, bias, lengths, [hidden, memory], peepholes, **attributes)
