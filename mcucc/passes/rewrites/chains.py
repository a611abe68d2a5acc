"""Finds chains: sets of nodes that together compute one function of one tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from mcucc.ir import DType, Node, Tensor
from mcucc.passes.rewrites.rules import Links, Pattern

MAX_NODES = 16
"""This only bounds the search."""


def chains_ending_in(
    last: Node, links: Links, ops: tuple[Pattern, ...], varying_inputs: Callable[[Node], list[Tensor]]
) -> Iterator[tuple[Tensor, list[Node]]]:
    """Yields the source and the nodes, in order, of each chain of two or more nodes. The shortest comes first.

    Every node of a chain matches one of `ops`, and no other node needs its result. Of the inputs that come from outside
    the chain, `varying_inputs` must give only the source, which has the shape of the result.
    """
    nodes = [last]
    while len(nodes) < MAX_NODES:
        made = {node.output for node in nodes}
        sources = list(dict.fromkeys(tensor for node in nodes for tensor in varying_inputs(node) if tensor not in made))
        if len(sources) == 1 and len(nodes) > 1 and sources[0].shape == last.output.shape:
            yield sources[0], nodes
        private = (links.producer(tensor, *ops) for tensor in sources if links.is_private_to(tensor, nodes))
        if not (producer := next(filter(None, private), None)):
            return
        nodes = [producer, *nodes]


def is_quantized_later(tensor: Tensor, links: Links) -> bool:
    """Whether a float tensor leads to a QUANTIZE, where a change in its last bit could change an integer result."""
    later = links.downstream(tensor, through=lambda node: all(each.dtype is DType.FLOAT32 for each in node.outputs))
    return any(node.op == "QUANTIZE" for node in later)
