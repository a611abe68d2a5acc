"""Says what quantising would save, without any samples."""

from __future__ import annotations

from dataclasses import replace

from mcucc.driver.compiler import choose_signature
from mcucc.driver.options import Options
from mcucc.ir import DType, Graph, Model, Node, Tensor
from mcucc.quantize.costs import cost_of
from mcucc.quantize.forms import integer_nodes
from mcucc.quantize.integer_graph import build_integer_graph
from mcucc.quantize.layers import LayerWeights, quantize_weights
from mcucc.quantize.model_file import check_writable, with_handles
from mcucc.quantize.scales import covering, sharing_tensors
from mcucc.quantize.source import float_graph
from mcucc.report.value import Cost
from mcucc.util.errors import ModelError

MOST_NODES = 1000


def sketch(graph: Graph, dtype: DType) -> Graph:
    """An integer graph with made-up ranges. It computes nothing useful, and costs about what the real one would."""

    def rounding(layer: Node, source: Tensor, output: Tensor) -> LayerWeights:
        return quantize_weights(layer, source, output, DType.INT8, None, cancels=False)

    nodes = integer_nodes(graph, dtype)
    groups = sharing_tensors(graph, nodes, dtype)
    scales = {tensor: fixed or covering(-4, 4, dtype) for tensors, fixed in groups for tensor in tensors}
    return build_integer_graph(graph, nodes, dtype, scales, {}, rounding).graph


def cost_in_int8(model: Model, options: Options) -> Cost | None:
    """None if `quantize` would refuse the model, or if its loops unroll to so much that this would take long."""
    try:
        graph, _ = float_graph(choose_signature(model, options.signature), options.input_shapes, DType.INT8)
        check_writable(graph)
        if len(graph.nodes) > MOST_NODES:
            return None
        integer = Model([with_handles(sketch(graph, DType.INT8))])
        return cost_of(integer, replace(options, input_shapes={}, signature=None))
    except ModelError:
        return None
