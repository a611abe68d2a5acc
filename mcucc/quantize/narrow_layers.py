"""Chooses the layers whose weights become int4. Those that would lose most stay int8, up to a quarter of all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from mcucc.ir import Array, Graph, Tensor
from mcucc.quantize.recording import Host, Recording
from mcucc.quantize.scoring import Judge

WIDE_SHARE = 0.25
KNAPSACK_STEPS = 4096


def measure_losses(
    graph: Graph, changes: Mapping[Tensor, Mapping[Tensor, Array]], values: Recording, host: Host
) -> dict[Tensor, float]:
    """The noise in the float model's outputs when one layer at a time gets the constants that `changes` has for it.

    The constants become inputs, so that the model is compiled only once.
    """
    opened = {tensor: replace(tensor, data=None) for change in changes.values() for tensor in change}
    nodes = [replace(node, inputs=[opened.get(tensor, tensor) for tensor in node.inputs]) for node in graph.nodes]
    judge = Judge(graph, values)

    def frames() -> Iterator[list[Array]]:
        for change in changes.values():
            constants = [change.get(tensor, tensor.value).astype(np.float32) for tensor in opened]
            yield from ([*frame, *constants] for frame in values.frames(graph.inputs))

    results = host.run(Graph([*graph.inputs, *opened.values()], judge.tensors, nodes), frames())
    errors = {key: judge.error(judge.tensors, [next(results) for _ in range(len(values))]) for key in changes}
    results.close()
    return {key: 10 ** (-error.score_db / 10) for key, error in errors.items()}


def choose_wide(losses: Mapping[Tensor, float], always_wide: int) -> set[Tensor]:
    """The weights that save the most noise by staying int8. `always_wide` counts the values that have no choice."""
    room = WIDE_SHARE * (always_wide + sum(weights.size for weights in losses)) - always_wide
    if room <= 0:
        return set()
    saved, taken = np.zeros(KNAPSACK_STEPS + 1), {}
    sizes = {weights: int(np.ceil(weights.size / room * KNAPSACK_STEPS)) for weights in losses}
    for weights, size in sizes.items():
        with_it = np.append(np.full(size, -np.inf), saved + losses[weights])[: len(saved)]
        taken[weights], saved = with_it > saved, np.maximum(with_it, saved)
    chosen, left = set(), KNAPSACK_STEPS
    for weights in reversed(taken):
        if taken[weights][left]:
            chosen.add(weights)
            left -= sizes[weights]
    return chosen
