"""ONNX functions: operators that are defined by other operators, in the file or in ONNX's standard."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from copy import deepcopy
from typing import Any

from onnx import AttributeProto, FunctionProto, NodeProto, TypeProto, defs, helper

from mcucc.formats.onnx.builder import Value
from mcucc.formats.onnx.protos import all_graphs, domain_of
from mcucc.ir import Tensor
from mcucc.util.errors import require

STANDARD_FUNCTIONS = (
    "AffineGrid",
    "Attention",
    "BlackmanWindow",
    "CausalConvWithState",
    "CenterCropPad",
    "GeGLU",
    "GroupedMatMul",
    "HammingWindow",
    "HannWindow",
    "LinearAttention",
    "LogCumSumExp",
    "NegativeLogLikelihoodLoss",
    "RotaryEmbedding",
    "SoftmaxCrossEntropyLoss",
    "SwiGLU",
)
"""These have no reader of their own, and are compiled from the definitions that come with the `onnx` package."""


def standard_function(node: NodeProto, opset: int, inputs: Sequence[Value | None] | None) -> FunctionProto | None:
    """Some definitions depend on the types of the inputs. If those are not known, the function is left empty."""
    if domain_of(node.domain) or node.op_type not in STANDARD_FUNCTIONS or not defs.has(node.op_type, opset):
        return None
    if inputs is None:
        return FunctionProto()
    schema: Any = defs.get_schema(node.op_type, opset)
    fits = all(
        each.name in schema.attributes and each.type == schema.attributes[each.name].type for each in node.attribute
    )
    fits &= schema.min_input <= len(inputs) <= schema.max_input and None not in inputs[: schema.min_input]
    require(fits and len(node.output) <= schema.max_output, "its inputs and attributes are not those of the standard")
    if schema.has_function:
        function: FunctionProto = schema.function_body
    else:
        types = [_type_of(each).SerializeToString() for each in inputs]
        function = FunctionProto.FromString(schema.get_context_dependent_function(node.SerializeToString(), types))
    require(function.node, "ONNX has no definition of it for these inputs and attributes")
    function.attribute_proto.extend(each.default_value for each in schema.attributes.values())
    return function


def _type_of(value: Value | None) -> TypeProto:
    if not isinstance(value, Tensor):
        return TypeProto()
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(value.dtype.numpy), value.shape)


def called_nodes(
    function: FunctionProto, inputs: Container[str], attributes: Mapping[str, AttributeProto]
) -> list[NodeProto]:
    """The function's nodes, with the caller's attributes, and without the inputs that it leaves out."""
    known = {each.name: each for each in function.attribute_proto} | dict(attributes)
    absent = {name for name in function.input if name not in inputs}
    nodes = [deepcopy(node) for node in function.node]
    for node in (*nodes, *(node for graph in all_graphs(nodes) for node in graph.node)):
        node.input[:] = ["" if name in absent else name for name in node.input]
        for attribute in [each for each in node.attribute if each.ref_attr_name]:
            if attribute.ref_attr_name in known:
                name = attribute.name
                attribute.CopyFrom(known[attribute.ref_attr_name])
                attribute.name = name
            else:
                node.attribute.remove(attribute)
    return nodes
