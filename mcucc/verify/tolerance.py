"""How far a right result may be from a reference's."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mcucc.formats.data.frames import Frames
from mcucc.ir import Array, DType, Graph, Tensor
from mcucc.verify.known_faults import is_hybrid

FLOAT_TOLERANCE = 1e-4
"""As a share of the largest expected value."""
HYBRID_TOLERANCE = 0.02
"""Likewise. A hybrid operator may compute in float, or quantise its input first."""


def rounding_tolerance(values: Array) -> float:
    """Integers must be equal, and floats may differ by their rounding."""
    return FLOAT_TOLERANCE * largest(values) + 1e-6 if values.dtype.kind in "fc" else 0.0


def tolerances(
    graph: Graph, wanted: Frames, *, rounds_alike: bool, second_opinion: Callable[[], Frames | None] = lambda: None
) -> tuple[float, ...]:
    """One for each of the graph's outputs, to which a reference has given the values `wanted`.

    `rounds_alike` says that the reference rounds integers as mcucc does. Otherwise a quantised result may be off by one
    step for a lone operator and three for a model, or by twice the distance to another right result, which
    `second_opinion` is asked for.
    """
    hybrid = has_hybrid_operators(graph)
    step_sizes = [step_size(graph, tensor) for tensor in graph.outputs]
    if rounds_alike and not _quantises_float_results(graph) or not (hybrid or any(step_sizes)):
        return tuple(map(rounding_tolerance, wanted))
    steps = 1.01 if len(graph.nodes) <= 2 else 3.01

    def tolerance(want: Array, other: Array, step: float) -> float:
        bounds = [rounding_tolerance(want)]
        if hybrid or step:
            distance = largest(want.astype(np.float64) - other)
            bounds += [steps * step, 2 * distance, HYBRID_TOLERANCE * largest(want) * hybrid]
        return max(bounds)

    return tuple(map(tolerance, wanted, second_opinion() or wanted, step_sizes))


def has_hybrid_operators(graph: Graph) -> bool:
    return any(is_hybrid(node) for each in graph.walk() for node in each.nodes)


def largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)].astype(np.complex128)).max(initial=0))


def _quantises_float_results(graph: Graph) -> bool:
    """Then a float's rounding can tip a value into the next step, under any reference."""
    made = {tensor for node in graph.nodes for tensor in node.outputs if tensor.dtype is DType.FLOAT32}
    return any(node.op == "QUANTIZE" and node.inputs[0] in made for node in graph.nodes)


def step_size(graph: Graph, output: Tensor) -> float:
    """In the output's own units, or 0 if it was never quantised."""
    if output.dtype is not DType.FLOAT32:
        return 1.0 if output.scale else 0.0
    maker = graph.producers().get(output)
    return maker.inputs[0].scale if maker and maker.op == "DEQUANTIZE" else 0.0
