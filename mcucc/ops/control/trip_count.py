"""Works out how often a loop runs, by following its counters at compile time."""

from __future__ import annotations

from dataclasses import replace

from mcucc.ir import Array, Graph, Node, Tensor
from mcucc.ops.control.folding import folded_values
from mcucc.ops.core.operator import OPERATORS
from mcucc.util.errors import Unsupported

# Counters are tiny, and these two keep the search to about a second. A longer loop's count stays unknown.
MAX_COUNTER_SIZE = 16
MAX_EVALUATIONS = 100_000


def trip_count(loop: Node) -> int | None:
    """Returns how many times the body runs, or None if that depends on anything but constants."""
    condition, body = loop.graphs["cond"], loop.graphs["body"]
    counters = _counters(loop)
    if not all(loop.inputs[index].is_constant and index < len(body.outputs) for index in counters):
        return None
    tested, sources, results = ([each[i] for i in counters] for each in (condition.inputs, body.inputs, body.outputs))
    tests, updates = _needed(condition, condition.outputs), _needed(body, results)
    if not all(map(_is_foldable, tests + updates)) or any(each.is_variable for each in (*condition.outputs, *results)):
        return None
    values = [loop.inputs[index].value for index in counters]
    try:
        for trips in range(MAX_EVALUATIONS // (len(tests) + len(updates) + len(counters) + 1)):
            (flag,) = _evaluated(tests, tested, values, condition.outputs)
            if not flag.all():
                return trips
            values = _evaluated(updates, sources, values, results)
    except Unsupported:
        pass  # The run would end with an error.
    return None


def _counters(loop: Node) -> list[int]:
    """Returns the positions of the loop's values on which its condition depends, in this turn or a later one."""
    condition, body = loop.graphs["cond"], loop.graphs["body"]
    found: set[int] = set()
    new = _inputs_read(condition, condition.outputs)
    while new:
        found |= new
        new = _inputs_read(body, [body.outputs[index] for index in new if index < len(body.outputs)]) - found
    return sorted(found)


def _inputs_read(graph: Graph, results: list[Tensor]) -> set[int]:
    read = {*results, *(tensor for node in _needed(graph, results) for tensor in node.inputs)}
    return {index for index, tensor in enumerate(graph.inputs) if tensor in read}


def _needed(graph: Graph, results: list[Tensor]) -> list[Node]:
    wanted, nodes = set(results), []
    for node in reversed(graph.nodes):
        if not wanted.isdisjoint(node.outputs):
            wanted.update(node.inputs)
            nodes.append(node)
    return nodes[::-1]


def _is_foldable(node: Node) -> bool:
    """Floats are left out, because the firmware may round them differently."""
    return OPERATORS[node.op].fold is not None and all(
        tensor.size <= MAX_COUNTER_SIZE and tensor.dtype.numpy.kind in "biu" and not tensor.is_variable
        for tensor in (*node.operands, *node.outputs)
    )


def _evaluated(nodes: list[Node], sources: list[Tensor], values: list[Array], results: list[Tensor]) -> list[Array]:
    known = {tensor: replace(tensor, data=value) for tensor, value in zip(sources, values, strict=True)}
    for node in nodes:
        bound = replace(node, inputs=[known.get(each, each) for each in node.inputs])
        OPERATORS[node.op].shape(bound)  # This checks indices, now that they are known.
        for tensor, value in zip(node.outputs, folded_values(bound), strict=True):
            known[tensor] = replace(tensor, data=value)
    return [known.get(tensor, tensor).value for tensor in results]
