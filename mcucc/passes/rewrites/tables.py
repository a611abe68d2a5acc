"""Turns elementwise operators that lead from one 8-bit tensor to another into a single look-up table."""

from __future__ import annotations

from mcucc.ir import Node, Tensor
from mcucc.ops.core.operator import BYTE_TYPES
from mcucc.ops.core.traits import Kind
from mcucc.ops.elementwise.common import TABLE, every_value, is_scalar, tabulate
from mcucc.passes.editing import merged_origins
from mcucc.passes.rewrites.chains import chains_ending_in
from mcucc.passes.rewrites.rules import Links, Replacement, rule

_POINTWISE = (Kind.ELEMENTWISE, TABLE)


@rule(Kind.ELEMENTWISE)
def merge_into_table(last: Node, links: Links) -> Replacement:
    """Merges `last` with the longest chain of earlier nodes that only it needs, and that has one 8-bit source."""
    if last.output.dtype.itemsize != 1:
        return None
    chains = list(chains_ending_in(last, links, _POINTWISE, _varying_inputs))
    tables = (_table(source, nodes) for source, nodes in reversed(chains) if source.dtype in BYTE_TYPES)
    return next(filter(None, tables), None)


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
