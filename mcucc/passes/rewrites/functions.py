"""Makes one operator of a float function that an exporter has spelt out, such as GELU or layer normalisation.

Exporters spell each of these in many ways, so the rules do not match patterns of nodes. They evaluate a chain of nodes
on probe values, and compare its results with the function's.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mcucc.ir import Array, DType, Node, Tensor
from mcucc.ir.options import GeluOptions, NodeOptions, NormOptions, ReductionOptions
from mcucc.ops import OPERATORS
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.common import formula_of, is_scalar
from mcucc.passes.editing import merged_origins
from mcucc.passes.rewrites.chains import chains_ending_in, is_quantized_later
from mcucc.passes.rewrites.rules import Links, Pattern, Replacement, rule

ACTIVATION_TOLERANCE = 1e-6
"""Relative to the input. It admits the rounding of float32, and constants with seven digits."""
NORM_TOLERANCE = 2e-5
"""Relative to the largest output."""


@rule(Kind.ELEMENTWISE)
def fuse_gelu_and_hard_swish(last: Node, links: Links) -> Replacement:
    gelus = [("GELU", GeluOptions(is_approximate=is_approximate)) for is_approximate in (False, True)]
    return _fuse_activation(last, links, [*gelus, ("HARD_SWISH", NodeOptions())])


@rule(Kind.ELEMENTWISE)
def fuse_silu(last: Node, links: Links) -> Replacement:
    return _fuse_activation(last, links, [("SILU", NodeOptions())])


def _fuse_activation(last: Node, links: Links, functions: Sequence[tuple[str, NodeOptions]]) -> Replacement:
    for source, nodes in _float_chains(last, links, Kind.ELEMENTWISE):
        if not all(is_scalar(tensor) for node in nodes for tensor in node.inputs if tensor.is_constant):
            return None
        probes = _activation_probes()
        results = _evaluate(nodes, source, probes)
        # A spelt-out form may overflow for a huge input, where the function itself does not.
        is_compared = np.isfinite(results) | (np.abs(probes) < 30)
        for op, options in functions:
            fused = Node(op, [source], [last.output], options, merged_origins(*nodes))
            errors = np.abs(results[is_compared] - _evaluate([fused], source, probes[is_compared]).astype(np.float64))
            if (errors <= ACTIVATION_TOLERANCE * np.abs(probes[is_compared])).all():
                return [fused]
    return None


@rule(Kind.ELEMENTWISE)
def fuse_layer_norm(last: Node, links: Links) -> Replacement:
    """Finds (x - mean) / sqrt(variance + epsilon) * gains + offsets, along the last axis."""
    for source, nodes in _float_chains(last, links, Kind.ELEMENTWISE, "MEAN"):
        if sum(node.op == "MEAN" for node in nodes) < 2:
            continue
        if not source.rank or source.shape[-1] < 2 or not all(_stays_within_vectors(node, source) for node in nodes):
            return None
        probes = _norm_probes(source.shape[-1])
        offsets, *results = _evaluate(nodes, source, probes).astype(np.float64)
        for epsilon in _added_scalars(nodes):
            centred = probes[1:] - probes[1:].mean(axis=1, keepdims=True, dtype=np.float64)
            normal = centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + epsilon)
            gains = ((results - offsets) * normal).sum(axis=0) / np.square(normal).sum(axis=0)
            if np.abs(normal * gains + offsets - results).max() < NORM_TOLERANCE * np.abs(results).max():
                affine = [Tensor.constant("gains", gains.astype(np.float32))]
                affine += [Tensor.constant("offsets", offsets.astype(np.float32))] if offsets.any() else []
                options = NormOptions(epsilon=epsilon)
                return [Node("LAYER_NORM", [source, *affine], [last.output], options, merged_origins(*nodes))]
    return None


def _float_chains(last: Node, links: Links, *ops: Pattern) -> Iterator[tuple[Tensor, list[Node]]]:
    if last.output.dtype is not DType.FLOAT32:
        return
    for source, nodes in chains_ending_in(last, links, ops, _computed_inputs):
        if any(tensor.dtype is not DType.FLOAT32 for tensor in (source, *(node.output for node in nodes))):
            return
        # Only a chain that TFLite can spell has bits that a later integer result must agree with.
        if any(OPERATORS[node.op].is_internal for node in nodes) or not is_quantized_later(last.output, links):
            yield source, nodes


def _computed_inputs(node: Node) -> list[Tensor]:
    return [tensor for tensor in node.inputs if not tensor.is_constant]


def _stays_within_vectors(node: Node, source: Tensor) -> bool:
    """Whether the node treats each vector along the source's last axis alone, and all vectors alike."""
    if node.op != "MEAN":
        return all(tensor.shape[-1:] in ((), (tensor.size,)) for tensor in node.inputs if tensor.is_constant)
    axes = set((node.inputs[1].value.ravel() % source.rank).tolist())
    return (
        axes == {source.rank - 1} and node.options_as(ReductionOptions).keeps_dims and node.output.rank == source.rank
    )


def _added_scalars(nodes: list[Node]) -> set[float]:
    """Returns the constants that could be a layer normalisation's epsilon."""
    terms = (tensor.value.item() for node in nodes if node.op == "ADD" for tensor in node.inputs if is_scalar(tensor))
    return {term for term in terms if 0 < term < np.inf}


def _evaluate(nodes: list[Node], source: Tensor, probes: Array) -> Array:
    """Returns the last node's output when the source holds `probes`. A MEAN is along the last axis."""
    values = {source: probes}
    with np.errstate(all="ignore"):
        for node in nodes:
            operands = [each.value.ravel() if each.is_constant else values[each] for each in node.inputs]
            result = operands[0].mean(-1, keepdims=True) if node.op == "MEAN" else formula_of(node).value(*operands)
            values[node.output] = np.asarray(result, np.float32)
    return values[nodes[-1].output]


@cache
def _activation_probes() -> Array:
    """Returns values that are dense where activations bend, and reach far enough to find any clamp."""
    magnitudes = np.concatenate([np.linspace(0, 8, 161), np.geomspace(1e-6, 1e37, 87)])
    return np.concatenate([-magnitudes, magnitudes]).astype(np.float32)


def _norm_probes(depth: int) -> Array:
    """Returns a vector of zeros, then noise of many sizes, then the vectors that give the largest outputs."""
    noise = np.random.default_rng(0).normal(size=(13, depth))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True) + 0.5
    spike = np.eye(1, depth) * 100
    return np.concatenate([0 * spike, noise * np.geomspace(1e-6, 1e6, 13)[:, None], spike, -spike]).astype(np.float32)
