"""Makes, of a model in any format, the float graph that is quantised."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from mcucc.ir import DType, Graph, Shape, Signature, Tensor
from mcucc.ir.workload import check_weights
from mcucc.kernels.common.weights import as_float
from mcucc.ops import OPERATORS
from mcucc.passes import simplify_for_tflite
from mcucc.passes.resolve.outputs import separate_outputs
from mcucc.passes.resolve.resolver import resolve
from mcucc.passes.resolve.translation import translate
from mcucc.passes.rewrites.rules import apply_rules
from mcucc.quantize.forms import has_integer_form, is_real, varying_inputs
from mcucc.quantize.input_scaling import hoist_input_scaling
from mcucc.quantize.lists import replace_lists
from mcucc.quantize.loops import unroll_loops
from mcucc.quantize.substitutes import SUBSTITUTES
from mcucc.util.errors import ModelError


def float_graph(signature: Signature, input_shapes: Mapping[str, Shape], dtype: DType) -> tuple[Graph, list[str]]:
    """Returns a resolved copy that has only operators of TFLite, and notes. `dtype` is that of the activations."""
    graph = signature.graph.copy()
    own_names = {key: graph.inputs[position].name for key, position in signature.inputs.items()}
    input_shapes = {own_names.get(name, name): shape for name, shape in input_shapes.items()}
    notes = translate(graph, input_shapes, for_tflite=True) + resolve(graph, input_shapes)
    check_weights(graph)
    replace_lists(graph)
    notes += unroll_loops(graph)
    _widen_weights(graph)
    for tensor in graph.tensors():
        tensor.source_index, tensor.dynamic_axes = None, ()
        if is_real(tensor):
            tensor.quantization = None
    simplify_for_tflite(graph)
    apply_rules(graph, SUBSTITUTES)
    simplify_for_tflite(graph)
    if not any(
        varying_inputs(node) and node.op != "QUANTIZE" and has_integer_form(node, dtype) for node in graph.nodes
    ):
        if any(tensor.scale for tensor in graph.tensors()):
            raise ModelError("The model is quantised already. Build it as it is, or give its float original.")
        raise ModelError(f"No float operator of the model has an {dtype} form. Build it as it is.")
    separate_outputs(graph)
    hoist_input_scaling(graph)
    _check_constants(graph)
    return graph, notes


def _widen_weights(graph: Graph) -> None:
    """The weights of a hybrid layer are quantised afresh, from their real values."""
    widened: dict[Tensor, Tensor] = {}
    for node in (node for each in graph.walk() for node in each.nodes):
        for position in OPERATORS[node.op].narrow_weights if node.outputs and is_real(node.output) else ():
            if weights := node.optional(position):
                node.inputs[position] = widened[weights] = widened.get(weights) or as_float(weights)


def _check_constants(graph: Graph) -> None:
    for node in graph.nodes:
        is_layer = OPERATORS[node.op].weights or OPERATORS[node.op].gates
        for value in (tensor.value for tensor in node.operands if is_real(tensor) and tensor.is_constant):
            if np.isnan(value).any() or (is_layer and np.isinf(value).any()):
                raise ModelError(f"The constants of {node.origins[0]} hold NaN or infinity. Train the model again.")
