"""Ties custom operators to the C functions that the user names."""

from __future__ import annotations

from collections.abc import Mapping

from mcucc.ir import Graph
from mcucc.ops.control.custom import bind_function
from mcucc.util.errors import UsageError


def bind_custom_ops(graph: Graph, functions: Mapping[str, str]) -> None:
    nodes = [node for each in graph.walk() for node in each.nodes if node.is_custom]
    names = dict.fromkeys(node.op for node in nodes)
    for name in functions:
        if name not in names:
            listed = ", ".join(map(repr, names)) or "none"
            raise UsageError(f"--custom-op: the model has no custom operator {name!r}. It has {listed}.")
    for node in nodes:
        if node.op in functions:
            bind_function(node, functions[node.op])
