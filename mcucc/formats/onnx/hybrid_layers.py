"""Finds the layers of ONNX Runtime's dynamic quantisation, which are float layers with int8 weights.

    x_q, x_scale, x_zero = DynamicQuantizeLinear(x)
    y = Mul(Cast(MatMulInteger(x_q, w, x_zero, w_zero)), Mul(x_scale, w_scale))

becomes one node that takes x, w, w_scale and w_zero. The same goes for ConvInteger.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from copy import deepcopy

from onnx import NodeProto, TensorProto

HYBRID = "mcucc.hybrid"
"""The domain of those nodes."""


def with_hybrid_layers(nodes: Sequence[NodeProto], constants: Container[str]) -> list[NodeProto]:
    """Every node keeps its place. What is no longer needed is simply never read."""
    places = {name: index for index, node in enumerate(nodes) for name in node.output}
    result = list(nodes)

    def producer(name: str, *ops: str) -> NodeProto | None:
        node = nodes[places[name]] if name in places else None
        return node if node and node.op_type in ops and not node.domain and node.input else None

    for index, node in enumerate(nodes):
        if node.op_type != "Mul" or len(node.input) != 2:
            continue
        cast, scales = producer(node.input[0], "Cast"), producer(node.input[1], "Mul")
        layer = cast and producer(cast.input[0], "MatMulInteger", "ConvInteger")
        quantize = layer and producer(layer.input[0], "DynamicQuantizeLinear")
        if not (cast and scales and layer and quantize) or [each.i for each in cast.attribute] != [TensorProto.FLOAT]:
            continue
        is_whole = len(scales.input) == 2 and list(quantize.output) == [
            layer.input[0],
            scales.input[0],
            *layer.input[2:3],
        ]
        if is_whole and len(layer.input) > 2 and scales.input[1] in constants:
            hybrid = result[index] = deepcopy(layer)
            hybrid.domain, hybrid.output[:] = HYBRID, node.output
            hybrid.input[:] = [quantize.input[0], layer.input[1], scales.input[1], *layer.input[3:]]
    return result
