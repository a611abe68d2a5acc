"""Finds the part of each tensor's range that makes a difference to what reads it.

A LOGISTIC gives the same for 10 as for 100, so its input need not hold 100, and gets finer steps instead.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from mcucc.ir import DType, Graph, Node, Tensor
from mcucc.ir.options import SoftmaxOptions
from mcucc.ops import OPERATORS
from mcucc.ops.control.folding import folded_values
from mcucc.ops.core.traits import Kind
from mcucc.quantize.forms import is_real, only_moves_values, varying_inputs
from mcucc.quantize.recording import Recording

Interval: TypeAlias = tuple[float, float]

EVERYTHING: Interval = (-math.inf, math.inf)
GRID = 1000
LEAST_FLAT = 20
"""A function counts as flat if it is so for this many points at an end of the grid."""


def needed_ranges(graph: Graph, nodes: Collection[Node], dtype: DType, values: Recording) -> dict[Tensor, Interval]:
    """`nodes` are those that are quantised. The result has every real tensor that is read."""
    needed = dict.fromkeys(graph.outputs, EVERYTHING)
    levels = 1 << 8 * dtype.itemsize
    for node in reversed(graph.nodes):
        for tensor in filter(is_real, node.operands):
            is_known = node in nodes and node.outputs and all(each in values for each in varying_inputs(node))
            wanted = _wanted(node, tensor, needed, values, levels) if is_known else EVERYTHING
            needed[tensor] = _hull([wanted, needed.get(tensor, wanted)])
    return needed


def _hull(intervals: list[Interval]) -> Interval:
    lows, highs = zip(*intervals or [EVERYTHING], strict=True)
    return min(lows), max(highs)


def _wanted(node: Node, tensor: Tensor, needed: dict[Tensor, Interval], values: Recording, levels: int) -> Interval:
    low, high = _hull([needed[each] for each in node.outputs if each in needed])
    others = [each for each in node.operands if each is not tensor]
    is_elementwise = OPERATORS[node.op].kind is Kind.ELEMENTWISE and is_real(node.output)
    if node.op in ("MAX_POOL_2D", "REDUCE_MAX") and tensor in values and np.isneginf(values[tensor]).any():
        return max(low, float(values[node.output].min())), high  # That is padding, which only has to lose.
    if only_moves_values(node) or node.op == "SELECT_V2":
        return low, high
    if isinstance(node.options, SoftmaxOptions) and node.op == "SOFTMAX" and node.options.beta > 0:
        # Scores that lie this far below their row's best give less than half a step, all together.
        depth = math.log(2 * levels * tensor.shape[-1]) / node.options.beta
        return float(values[tensor].max(axis=-1).min()) - depth, math.inf
    if is_elementwise and not tensor.is_constant and all(each.is_constant and each.size == 1 for each in others):
        return _changing_part(node, tensor, (low, high), values, levels)
    if node.op == "ADD" and others and (low, high) != EVERYTHING:  # Attention adds a mask of huge numbers.
        other = others[0].value if others[0].is_constant else values[others[0]]
        return low - float(other.max()), high - float(other.min())
    return EVERYTHING


def _changing_part(node: Node, tensor: Tensor, output_range: Interval, values: Recording, levels: int) -> Interval:
    """Cuts off the ends of the recorded range where a function of one tensor is flat to within half a step."""
    recorded = values[tensor]
    if not np.isfinite(recorded).all():
        return EVERYTHING
    grid = np.linspace(recorded.min(), recorded.max(), GRID, dtype=np.float32)
    inputs = [Tensor.constant("", grid if each is tensor else each.value.ravel()) for each in node.inputs]
    results = folded_values(replace(node, inputs=inputs, outputs=[Tensor("", DType.FLOAT32, (GRID,))]))[0]
    results = results.clip(*output_range)
    if not np.isfinite(results).all() or not np.ptp(results):
        return EVERYTHING
    flat = [int(np.argmax(np.abs(each - each[0]) > np.ptp(results) / levels / 2)) for each in (results, results[::-1])]
    low = float(grid[flat[0] - 1]) if flat[0] > LEAST_FLAT else -math.inf
    high = float(grid[-flat[1]]) if flat[1] > LEAST_FLAT else math.inf
    return low, high
