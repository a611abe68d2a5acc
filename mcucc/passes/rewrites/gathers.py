"""Takes the wanted elements first, so that an elementwise operator works only on those.

The converter quantises a recurrent layer's whole input sequence in every turn of its loop, and then takes one step.
"""

from __future__ import annotations

from mcucc.ir import Node, like
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import keeps_values, with_tensors
from mcucc.passes.rewrites.rules import Links, Replacement, rule


@rule("GATHER")
def gather_first(node: Node, links: Links) -> Replacement:
    whole, indices = node.inputs
    function = links.sole_producer(whole, Kind.ELEMENTWISE)
    if not function or len(function.inputs) > 1 or node.output.size >= whole.size or not keeps_values(node):
        return None
    (source,) = function.inputs
    if source.is_constant or source.is_per_channel or source.shape != whole.shape or indices is whole:
        return None
    part = like(source, node.output.shape)
    return [with_tensors(node, [source, indices], part), with_tensors(function, [part], node.output)]
