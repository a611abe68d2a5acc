"""Turns elementwise operators that lead from one 8-bit tensor to another into a single look-up table."""

from __future__ import annotations

from mcucc.ir import Node, Tensor
from mcucc.ops.core.operator import BYTE_TYPES
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.common import TABLE, every_value, is_scalar, tabulate
from mcucc.passes.editing import merged_origins
from mcucc.passes.rewrites.rules import Links, Replacement, rule

_POINTWISE = (Kind.ELEMENTWISE, TABLE)
_MAX_NODES = 16
"""This only bounds the search. A longer chain still merges, a part at a time."""


@rule(Kind.ELEMENTWISE)
def merge_into_table(last: Node, links: Links) -> Replacement:
    """Merges `last` with the longest chain of earlier nodes that only it needs, and that has one 8-bit source."""
    if last.output.dtype.itemsize != 1:
        return None
    nodes, best = [last], None
    while len(nodes) < _MAX_NODES:
        made = {node.output for node in nodes}
        sources = dict.fromkeys(tensor for node in nodes for tensor in _varying_inputs(node) if tensor not in made)
        source = next(iter(sources), None)
        if (
            len(sources) == 1
            and len(nodes) > 1
            and source
            and source.dtype in BYTE_TYPES
            and source.shape == last.output.shape
        ):
            best = _table(source, nodes) or best
        private = (links.producer(tensor, *_POINTWISE) for tensor in sources if links.is_private_to(tensor, nodes))
        if not (producer := next(filter(None, private), None)):
            break
        nodes = [producer, *nodes]
    return best


def _varying_inputs(node: Node) -> list[Tensor]:
    return node.inputs[:1] if node.op == TABLE else [tensor for tensor in node.inputs if not is_scalar(tensor)]


def _table(source: Tensor, nodes: list[Node]) -> Replacement:
    tables = {source: every_value(source)}
    for node in nodes:
        entries = tabulate(node, tables)
        if entries is None or entries.size != 256:
            return None
        tables[node.output] = entries
    output = nodes[-1].output
    return [Node(TABLE, [source, Tensor.constant("table", tables[output])], [output], origins=merged_origins(*nodes))]
