"""An SSD detector's results past its number of detections, which the interpreters leave unset."""

from __future__ import annotations

import numpy as np

from mcucc.formats.data.frames import Frames
from mcucc.ir import Graph, Node
from mcucc.ir.options import CustomOptions


def final_detectors(graph: Graph) -> list[Node]:
    """Those with one result to a detection, all of which leave the model and are read by no other layer."""
    unread = set(graph.outputs).difference(*(node.inputs for node in graph.nodes))
    return [
        node
        for node in graph.nodes
        if node.op == "TFLite_Detection_PostProcess"
        and node.options_as(CustomOptions).fields["max_classes_per_detection"] == 1
        and unread.issuperset(node.outputs)
    ]


def with_unused_results_cleared(graph: Graph, outputs: Frames) -> Frames:
    """They become 0, as mcucc writes them."""
    cleared = [each.copy() for each in outputs]
    for node in final_detectors(graph):
        *results, found = node.outputs
        counts = outputs[graph.outputs.index(found)][..., None]
        for tensor, values in zip(graph.outputs, cleared, strict=True):
            if tensor in results:
                values[np.arange(values.shape[2]) >= counts] = 0
    return cleared
