"""Unrolls loops, such as the recurrent layers of ONNX and Keras 3, so that their operators can be quantised."""

from __future__ import annotations

import numpy as np

from mcucc.ir import Graph, Node, Tensor
from mcucc.ir.options import ConcatenationOptions
from mcucc.ops.control.trip_count import trip_count
from mcucc.ops.core.operator import main_input
from mcucc.ops.core.traits import Kind
from mcucc.passes.dead_nodes import drop_dead_nodes
from mcucc.passes.editing import reshape
from mcucc.passes.resolve.resolver import Resolver
from mcucc.passes.rewrites import reshapes
from mcucc.passes.rewrites.rules import Links, Replacement, apply_rules, rule
from mcucc.quantize.forms import moved_places, only_moves_values

MOST_OPERATORS = 6000
"""In all loops together. More would take many minutes to compile, and more flash than their weights."""

_IN_LOOP = "in a loop: "


def is_in_loop(tensor: Tensor) -> bool:
    """If so, the tensors that stand for it in the other turns have the same name."""
    return tensor.name.startswith(_IN_LOOP)


def unroll_loops(graph: Graph) -> list[str]:
    """Returns notes for the user. A loop that cannot be unrolled stays as it is, and so in float."""
    notes: list[str] = []
    room, resolver, kept = MOST_OPERATORS, Resolver(graph, stored_shapes_hold=False), set()
    while loop := next((node for node in graph.nodes if node.op == "WHILE" and node not in kept), None):
        body, turns = loop.graphs["body"], trip_count(loop)
        for index, tensor in enumerate(body.tensors()):
            tensor.name = tensor.name if tensor.is_constant else f"{_IN_LOOP}{len(notes)}/{index}"
        size = MOST_OPERATORS + 1 if turns is None else turns * len(body.nodes)
        if size > room or (nodes := resolver.inliner.unrolled(loop)) is None:
            kept.add(loop)
            notes.append(
                f"The loop of {loop.origins[0]} stays float: it is too long to unroll, or depends on the data or on "
                "variables. To quantise it, export the model for one time step, with its state as inputs and outputs."
            )
            continue
        at, room = graph.nodes.index(loop), room - size
        graph.nodes[at : at + 1] = nodes
        notes.append(f"The {turns} turns of {loop.origins[0]} are unrolled. They share their weights and scales.")
    if room < MOST_OPERATORS:
        drop_dead_nodes(graph)
        _share_constants(graph)
        apply_rules(graph, (reshapes.merge_reshapes, reshapes.skip_unchanged_reshapes, _join_items, _take_item))
    return notes


def _share_constants(graph: Graph) -> None:
    """Each turn was given copies of the body's constants, which hold the same arrays."""
    first: dict[int, Tensor] = {}
    for node in graph.nodes:
        node.inputs = [first.setdefault(id(each.data), each) if each.is_constant else each for each in node.inputs]


@rule("DYNAMIC_UPDATE_SLICE")
def _join_items(node: Node, links: Links) -> Replacement:
    """A list that is filled item by item is copied whole in every turn. One CONCATENATION does the same work."""
    items: dict[int, Tensor] = {}
    update: Node | None = node
    while update and update.inputs[2].is_constant and update.inputs[1].shape == (1, *node.output.shape[1:]):
        items.setdefault(int(update.inputs[2].value.flat[0]), update.inputs[1])
        update = links.producer(update.inputs[0], "DYNAMIC_UPDATE_SLICE")
    if not items or sorted(items) != list(range(node.output.shape[0])):
        return None
    return [
        Node("CONCATENATION", [items[at] for at in sorted(items)], node.outputs, ConcatenationOptions(), node.origins)
    ]


@rule(Kind.SLICE)
def _take_item(node: Node, links: Links) -> Replacement:
    """Most models read only the last item of the list, and then need no list."""
    source = main_input(node)
    joined = links.producer(links.before_reshape(source), "CONCATENATION")
    if not joined or joined.options != ConcatenationOptions() or len(node.outputs) > 1 or not only_moves_values(node):
        return None
    taken = moved_places(node, np.arange(source.size).reshape(source.shape)).ravel()
    starts = np.cumsum([0, *(each.size for each in joined.inputs)])
    for start, item in zip(starts, joined.inputs, strict=False):
        if not item.is_constant and np.array_equal(taken, start + np.arange(item.size)):
            return [reshape(item, node.output, node.origins)]
    return None
