"""Gives a resolved graph back what resolving took from it, so that it can be written to a file or compiled again."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mcucc.formats import write_tflite
from mcucc.formats.tflite.attachments import append_zip
from mcucc.formats.tflite.schema import load_schema
from mcucc.ir import DType, Graph, Model, Node, Signature, Tensor, like
from mcucc.ir.options import ActivationOptions, ConvolutionOptions, VariableOptions
from mcucc.ops import OPERATORS
from mcucc.ops.control.variables import VARIABLE_OPERATORS
from mcucc.ops.core.traits import Kind
from mcucc.passes.editing import reshape, with_data
from mcucc.passes.tflite_form import add_implied_operands
from mcucc.util.errors import ModelError


def uses_variable(node: Node) -> bool:
    return OPERATORS[node.op] in VARIABLE_OPERATORS


def with_handles(graph: Graph) -> Graph:
    """A file reaches a variable through a handle, and gives it its first value in a subgraph that runs once."""
    users = {node.inputs[0]: node for node in graph.nodes if uses_variable(node)}
    if not users:
        return graph
    origins = next(iter(users.values())).origins

    def handles() -> dict[Tensor, Node]:
        names = {variable: f"variable {index}" for index, variable in enumerate(users)}
        return {
            variable: Node("VAR_HANDLE", [], [Tensor(name, DType.RESOURCE, ())], VariableOptions(name=name), origins)
            for variable, name in names.items()
        }

    outer, inner = handles(), handles()
    assignments = [
        Node("ASSIGN_VARIABLE", [handle.output, _first_value(variable)], [], origins=origins)
        for variable, handle in inner.items()
    ]
    start = Node("CALL_ONCE", [], [], origins=origins, graphs={"init": Graph([], [], [*inner.values(), *assignments])})
    nodes = [
        replace(node, inputs=[outer[node.inputs[0]].output, *node.inputs[1:]]) if uses_variable(node) else node
        for node in graph.nodes
    ]
    return replace(graph, nodes=[start, *outer.values(), *nodes])


def _first_value(variable: Tensor) -> Tensor:
    zeros = np.full(variable.shape, variable.zero_point, variable.dtype.numpy)
    return replace(variable, is_variable=False, data=zeros if variable.data is None else variable.data)


def check_writable(graph: Graph) -> None:
    builtins = load_schema("tflite").values["BuiltinOperator"]
    for each in graph.walk():
        for node in (node for node in each.nodes if not node.is_custom):
            if node.op not in builtins:
                raise ModelError(f"A TFLite file cannot hold {node.origins[0]}. Build the model as it is.")
            if each is not graph and uses_variable(node):
                raise ModelError(f"A variable in a loop or a branch, as in {node.origins[0]}, cannot be quantised.")


def _for_tflm(node: Node, filters: dict[Tensor, Tensor]) -> list[Node]:
    """TFLM takes int4 weights with a scale for each channel only in a convolution. A 1x1 one is a dense layer."""
    if OPERATORS[node.op].kind is not Kind.DENSE or node.inputs[1].dtype is not DType.INT4:
        return [node]
    (source, weights, bias), (units, depth) = node.inputs, node.inputs[1].shape
    image, result = (
        like(source, (1, source.size // depth, 1, depth)),
        like(node.output, (1, source.size // depth, 1, units)),
    )
    filters.setdefault(weights, with_data(weights, weights.value.reshape(units, 1, 1, depth)))
    options = ConvolutionOptions(activation=node.options_as(ActivationOptions).activation)
    convolution = Node("CONV_2D", [image, filters[weights], bias], [result], options, node.origins)
    return [reshape(source, image, node.origins), convolution, reshape(result, node.output, node.origins)]


def file_bytes(graph: Graph, signature: Signature, labels: tuple[str, ...]) -> bytes:
    """The file keeps the source's names for the inputs and outputs, and its labels."""
    graph = with_handles(graph).copy()
    filters: dict[Tensor, Tensor] = {}
    graph.nodes = [new for node in graph.nodes for new in _for_tflm(node, filters)]
    add_implied_operands(graph)
    signatures = [replace(signature, graph=graph)] if signature.key else []
    data = write_tflite(Model([graph], signatures, "Quantised by mcucc"))
    return append_zip(data, {"labels.txt": "\n".join(labels).encode()} if labels else {})
