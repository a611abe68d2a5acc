"""How far a right result may be from a reference that does not round as mcucc does."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mcucc.formats import as_tflite, write_tflite
from mcucc.formats.data.frames import Frames, peak, rounding_tolerance
from mcucc.ir import Array, DType, Graph, Model, Tensor
from mcucc.util.errors import ModelError
from mcucc.verify.interpreters import LITERT_OPTIMISED, CannotRun
from mcucc.verify.known_faults import is_hybrid
from mcucc.verify.subject import Subject

HYBRID_TOLERANCE = 0.02
"""As a share of the largest value: a hybrid layer may compute in float, or quantise its input."""


def quantises_float_results(graph: Graph) -> bool:
    """Then a float's rounding can tip a value into the next step, under any reference."""
    made = {tensor for node in graph.nodes for tensor in node.outputs if tensor.dtype is DType.FLOAT32}
    return any(node.op == "QUANTIZE" and node.inputs[0] in made for node in graph.nodes)


def loose_tolerances(subject: Subject, inputs: Frames, wanted: Frames) -> tuple[float, ...]:
    """One step for a lone operator and three for a model, or twice the distance to a second opinion."""
    graph = subject.graph
    hybrid = any(is_hybrid(node) for each in graph.walk() for node in each.nodes)
    steps = 1.01 if len(graph.nodes) <= 2 else 3.01
    step_sizes = [_step_size(graph, tensor) for tensor in graph.outputs]
    second = wanted
    if hybrid or any(step_sizes):
        with suppress(CannotRun, ModelError):
            model = _with_float_weights(graph) if hybrid else as_tflite(subject.file)
            second = LITERT_OPTIMISED.run(model, inputs, subject.output_shapes)

    def tolerance(want: Array, other: Array, step: float) -> float:
        bounds = [rounding_tolerance(want)]
        if hybrid or step:
            distance = peak(want.astype(np.float64) - other)
            bounds += [steps * step, 2 * distance, HYBRID_TOLERANCE * peak(want) * hybrid]
        return max(bounds)

    return tuple(map(tolerance, wanted, second, step_sizes))


def _step_size(graph: Graph, output: Tensor) -> float:
    """In the output's own units, or 0 if it was never quantised."""
    if output.dtype is not DType.FLOAT32:
        return 1.0 if output.scale else 0.0
    maker = graph.producers().get(output)
    return maker.inputs[0].scale if maker and maker.op == "DEQUANTIZE" else 0.0


def _with_float_weights(graph: Graph) -> bytes:
    graph = graph.copy()
    for node in filter(is_hybrid, [node for each in graph.walk() for node in each.nodes]):
        node.inputs = [_dequantised(tensor) for tensor in node.inputs]
    return write_tflite(Model([graph]))


def _dequantised(tensor: Tensor) -> Tensor:
    if not (tensor.is_constant and tensor.quantization and tensor.dtype.itemsize == 1):
        return tensor
    along_axis = [-1 if axis == tensor.quantization.axis else 1 for axis in range(tensor.rank)]
    values = (tensor.value * np.reshape(tensor.quantization.scales, along_axis)).astype(np.float32)
    return replace(tensor, dtype=DType.FLOAT32, quantization=None, data=values)
