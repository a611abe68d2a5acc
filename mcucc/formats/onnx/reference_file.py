"""The files that `verify` gives to ONNX Runtime.

The file's own nodes are edited, and not a Graph, so that the reference does not depend on how mcucc understands them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from mcucc.formats.onnx.protos import all_graphs
from mcucc.ir import Array

DISTURBANCE = 1 / 4096
"""As a share of a scale. That moves a value which is 64 steps from zero by 1/64 of a step."""

# The positions of each quantised operand and its zero point. None stands for the output.
_PRODUCTS: dict[str, Sequence[tuple[int | None, int]]] = {
    "QLinearConv": [(0, 2), (3, 5), (None, 7)],
    "QLinearMatMul": [(0, 2), (3, 5), (None, 7)],
    "QGemm": [(0, 2), (3, 5), (None, 8)],
    "MatMulInteger": [(0, 2), (1, 3)],
    "ConvInteger": [(0, 2), (1, 3)],
    "DynamicQuantizeLSTM": [(1, 9), (2, 11)],
}


def with_outputs(model: ModelProto, names: Sequence[str]) -> ModelProto:
    """These values become the outputs. A ZipMap passes its scores on, as it does in mcucc."""
    model = deepcopy(model)
    for node in model.graph.node:
        if node.op_type == "ZipMap":
            node.CopyFrom(helper.make_node("Identity", node.input, node.output))
    # ONNX Runtime infers the types and shapes. Those in the file may be wrong after --input-shape.
    del model.graph.output[:], model.graph.value_info[:]
    model.graph.output.extend(ValueInfoProto(name=name) for name in names)
    for value in model.graph.input:
        for axis in value.type.tensor_type.shape.dim:
            axis.Clear()
    _make_products_unsigned(model.graph)
    return model


def _make_products_unsigned(graph: GraphProto) -> None:
    """On x86 without VNNI, ONNX Runtime saturates sums of int8 products at 16 bits. Those of uint8 are exact."""
    signed = {each.name for each in graph.initializer if each.data_type == TensorProto.INT8}
    nodes: list[NodeProto] = []

    def shifted(name: str, amount: int, result: str = "") -> str:
        wide, offset, total, new = (f"mcucc.{role}.{len(nodes)}" for role in ("wide", "offset", "total", "shifted"))
        nodes.append(helper.make_node("Cast", [name], [wide], to=TensorProto.INT32))
        nodes.append(_constant(offset, np.array(amount, np.int32)))
        nodes.append(helper.make_node("Add", [wide, offset], [total]))
        dtype = TensorProto.UINT8 if amount > 0 else TensorProto.INT8
        nodes.append(helper.make_node("Cast", [total], [result or new], to=dtype))
        return result or new

    for node in map(deepcopy, graph.node):
        result = ""
        for position, zero_point in _PRODUCTS.get(node.op_type, ()):
            if zero_point < len(node.input) and node.input[zero_point] in signed:
                node.input[zero_point] = shifted(node.input[zero_point], 128)
                if position is None:
                    result, node.output[0] = node.output[0], f"mcucc.unsigned.{len(nodes)}"
                else:
                    node.input[position] = shifted(node.input[position], 128)
        nodes.append(node)
        if result:
            shifted(node.output[0], -128, result)
    del graph.node[:]
    graph.node.extend(nodes)


def _constant(name: str, value: Array) -> NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))


def _rounds(op: str) -> bool:
    return bool(re.fullmatch("QuantizeLinear|QLinear.*|QGemm", op))


def has_nodes(model: ModelProto, *ops: str) -> bool:
    return any(node.op_type in ops for graph in (model.graph, *all_graphs(model.graph.node)) for node in graph.node)


def disturbed(model: ModelProto, seed: int) -> ModelProto | None:
    """With each rounding to a quantised value slightly off, as in another right implementation. None if it has none."""
    model, rng = deepcopy(model), np.random.default_rng(seed)
    nodes, count = [], 0
    for node in model.graph.node:
        if _rounds(node.op_type):
            position, count = {"QLinearConcat": 0, "QLinearWhere": 2}.get(node.op_type, 1), count + 1
            factor, scale = f"mcucc.factor.{count}", f"mcucc.scale.{count}"
            nodes.append(_constant(factor, np.array(1 + rng.choice([-1, 1]) * DISTURBANCE, np.float32)))
            nodes.append(helper.make_node("Mul", [node.input[position], factor], [scale]))
            node.input[position] = scale
        nodes.append(deepcopy(node))
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model if count else None
