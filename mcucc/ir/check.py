"""What must hold of a graph after every pass. A failure here is a fault in mcucc, and not in the model."""

from __future__ import annotations

from collections.abc import Iterator

from mcucc.ir.graph import Graph
from mcucc.ir.tensor import Tensor


def check_graph(graph: Graph, *, after: str) -> None:
    for fault in _faults(graph):
        raise AssertionError(f"The graph is invalid after {after}: {fault}")


def _faults(graph: Graph) -> Iterator[str]:
    computed = set(graph.inputs)
    for node in graph.nodes:
        if not node.origins:
            yield f"a {node.op} stands for no operator of the file"
        for tensor in node.operands:
            if tensor not in computed:
                yield from _stored_faults(tensor)
        for tensor in node.outputs:
            if tensor in computed or tensor.is_constant:
                yield f"{node.origins[0]} writes {tensor.name!r}, which already has a value"
            if not tensor.is_variable:
                computed.add(tensor)
    for tensor in graph.outputs:
        if tensor not in computed:
            yield from _stored_faults(tensor)


def _stored_faults(tensor: Tensor) -> Iterator[str]:
    data, quantization = tensor.data, tensor.quantization
    if data is None:
        if not tensor.is_variable:
            yield f"{tensor.name!r} is read before it is written"
    elif tensor.dtype.is_numeric and (data.shape != tensor.shape or data.dtype != tensor.dtype.numpy):
        yield f"{tensor.name!r} is {tensor}, and holds {data.dtype}{list(data.shape)}"
    elif quantization and len(quantization.scales) not in (1, *tensor.shape[quantization.axis :][:1]):
        yield f"{tensor.name!r} is {tensor}, and has {len(quantization.scales)} scales"
