"""Completes a graph whose reader needs shapes and constants as it goes, as that of ONNX does."""

from __future__ import annotations

from collections.abc import Mapping

from mcucc.ir import Graph, Node, Shape
from mcucc.passes.resolve.inputs import fix_input_shapes
from mcucc.passes.resolve.resolver import Resolver
from mcucc.util.errors import ModelError, Unsupported


def translate(graph: Graph, input_shapes: Mapping[str, Shape], *, for_tflite: bool = False) -> list[str]:
    """Returns notes for the user. A graph without a translator is left as it is."""
    translator, graph.translator = graph.translator, None
    if translator is None:
        return []
    if faults := [reason for _, reason in fix_input_shapes(graph, input_shapes)]:
        raise ModelError(*faults)
    for tensor in graph.inputs:
        tensor.dynamic_axes = ()
    resolver = Resolver(graph, stored_shapes_hold=False)

    def resolve(node: Node) -> None:
        for cause in resolver.causes(node):
            raise Unsupported(cause)

    return translator(graph, resolve, for_tflite=for_tflite)
