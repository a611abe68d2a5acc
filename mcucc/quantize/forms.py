"""Reads from an operator's traits whether a float node has an integer form, and which."""

from __future__ import annotations

import numpy as np

from mcucc.ir import ABSENT, Array, DType, Graph, Node, Quantization, Tensor
from mcucc.ir.options import LstmOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Gates, Kind, OutputScale
from mcucc.passes.editing import outputs_for


def is_real(tensor: Tensor) -> bool:
    return tensor.dtype is DType.FLOAT32


def varying_inputs(node: Node) -> list[Tensor]:
    return [tensor for tensor in node.operands if is_real(tensor) and not tensor.is_constant]


def weights_of(node: Node) -> Tensor | None:
    """The constant weights of a float layer."""
    layout = OPERATORS[node.op].weights
    weights = layout and node.inputs[layout.position]
    return weights if weights and weights.is_constant and is_real(weights) else None


def bias_of(node: Node) -> Tensor | None:
    layout = OPERATORS[node.op].weights
    return node.optional(layout.bias_position) if layout and layout.bias_position is not None else None


def with_parameters(node: Node, weights: Tensor, bias: Tensor) -> list[Tensor]:
    """The inputs of a layer, with other weights, and with another bias if the operator takes one."""
    layout = OPERATORS[node.op].weights
    assert layout
    inputs = {**dict(enumerate(node.inputs)), layout.position: weights}
    if layout.bias_position is not None:
        inputs[layout.bias_position] = bias
    return [inputs.get(position, ABSENT) for position in range(max(inputs) + 1)]


def keeps_scale(node: Node) -> bool:
    """Whether its real inputs and outputs must all be quantised alike."""
    return OPERATORS[node.op].output_scale is OutputScale.SAME or OPERATORS[node.op].shares_scale


def only_moves_values(node: Node) -> bool:
    """Whether each value of its outputs is a value of an input, or zero, and the same one in every run."""
    operator = OPERATORS[node.op]
    chooses = operator.kind in (Kind.ELEMENTWISE, Kind.POOL, Kind.RESIZE)
    has_known_places = all(is_real(tensor) or tensor.is_constant for tensor in node.operands)
    has_only_values = all(is_real(each) for each in node.outputs) and not any(t.is_variable for t in node.operands)
    is_movement = operator.output_scale is OutputScale.SAME and operator.fold is not None and not chooses
    return is_movement and has_known_places and has_only_values


def moved_places(node: Node, places: Array) -> Array:
    """Passes numbers, in the place of its real main input, through a node that only moves values."""
    as_bits = places.astype(np.int32).view(np.float32)
    return outputs_for(node, as_bits)[0].view(np.int32).reshape(node.output.shape)


def fixed_scale(node: Node, dtype: DType) -> Quantization | None:
    """The quantisation that the node's integer output must have, if there is no choice."""
    if node.op == "DEQUANTIZE":
        return node.inputs[0].quantization
    return OPERATORS[node.op].fixed_outputs.get(dtype)


def has_integer_form(node: Node, dtype: DType) -> bool:
    """Whether a float node can work on `dtype` instead, in mcucc and in the interpreters."""
    operator = OPERATORS[node.op]
    if node.op == "DEQUANTIZE":  # It falls away.
        return node.inputs[0].dtype is dtype
    if not node.inputs or not is_real(main_input(node)) or dtype not in operator.types:
        return False
    if dtype in operator.unportable_types or (node.op == "QUANTIZE" and node.output.dtype is not dtype):
        return False
    if operator.gates:
        return _is_plain(node, operator.gates)
    if operator.weights and operator.weights.bias_position is not None:
        bias = bias_of(node)
        if not weights_of(node) or (bias and not bias.is_constant):
            return False
    return operator.output_scale is not OutputScale.NO_INTEGER_FORM


def _is_plain(node: Node, gates: Gates) -> bool:
    present = {position for position in range(1, len(node.inputs)) if node.optional(position)}
    has_state = present == {*gates.weights, *gates.recurrent, *gates.biases, gates.hidden, gates.cell}
    has_state = has_state and node.inputs[gates.hidden].is_variable and node.inputs[gates.cell].is_variable
    return has_state and node.options_as(LstmOptions).activation == "TANH"


def integer_nodes(graph: Graph, dtype: DType, left_out: frozenset[Node] = frozenset()) -> set[Node]:
    """The nodes to quantise. One that only passes on what float nodes computed stays float, which loses nothing."""
    chosen: set[Node] = set()
    floats: set[Tensor] = set()
    for node in graph.nodes:
        sources = varying_inputs(node)
        only_passes_floats = only_moves_values(node) and sources and floats.issuperset(sources)
        if node not in left_out and has_integer_form(node, dtype) and not only_passes_floats:
            chosen.add(node)
        elif node not in left_out:
            floats.update(node.outputs)
    return chosen
