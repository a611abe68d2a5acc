"""Ties resource variables to tensors of the model's state.

The file refers to a variable through a handle. Here a handle becomes a constant that holds the variable's name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mcucc.ir import DType, Graph, Node, Tensor
from mcucc.ir.options import VariableOptions
from mcucc.util.errors import require


class Variables:
    def __init__(self, graph: Graph, resolve: Callable[[Graph], bool]) -> None:
        self._resolve = resolve
        self._changing = set(_changing_names(graph))
        self._first_values: dict[bytes, Tensor] = {}
        self._tensors: dict[bytes, Tensor] = {}
        self._initializing = False

    def bind(self, node: Node) -> bool:
        """Puts the variable in its handle's place. Returns whether the node has nothing left to do at run time."""
        if node.op == "CALL_ONCE":
            self._initialize(node.graphs["init"])
            return True
        if node.op == "VAR_HANDLE":
            require(node.output.dtype is DType.RESOURCE, "its output must be a resource")
            node.output.data, node.output.is_variable = np.frombuffer(_name(node), np.uint8), False
            return True
        handle = node.inputs[0]
        is_known = handle.dtype is DType.RESOURCE and handle.is_constant
        require(is_known, "its variable is chosen at run time; use each variable directly")
        name = handle.value.tobytes()
        if self._initializing and node.op == "ASSIGN_VARIABLE":
            value = node.inputs[1]
            require(value.is_constant and value.dtype.is_numeric, "a variable's first value must be a constant number")
            require(name not in self._tensors, "it gives a first value to a variable that is already in use")
            self._first_values[name] = value
            return True
        node.inputs[0] = self._tensor(name, node.inputs[1] if node.op == "ASSIGN_VARIABLE" else node.output)
        return False

    def _tensor(self, name: bytes, value: Tensor) -> Tensor:
        """A variable with no first value takes its shape from its first use, and starts at the zero point."""
        if name in self._tensors:
            return self._tensors[name]
        first = self._first_values.get(name)
        if self._initializing:
            require(first, "it reads a variable before that has its first value")
        tensor = replace(first or value, name=name.decode(errors="replace").strip("/"), source_index=None)
        tensor.data = first.data if first else None
        tensor.is_variable = first is None or (name in self._changing and not self._initializing)
        if not self._initializing:
            self._tensors[name] = tensor
        return tensor

    def _initialize(self, graph: Graph) -> None:
        is_plain = not graph.inputs and not any(node.graphs for node in graph.nodes)
        require(is_plain, "its subgraph takes inputs or has control flow; give the variables constant first values")
        self._initializing = True
        is_accepted = self._resolve(graph)
        self._initializing = False
        require(
            not (is_accepted and graph.nodes), "its subgraph does more than give the variables constant first values"
        )


def _name(handle: Node) -> bytes:
    return f"{handle.options_as(VariableOptions).container}/{handle.options_as(VariableOptions).name}".encode(
        errors="replace"
    )


def _changing_names(graph: Graph) -> Iterator[bytes]:
    """Yields the variables that a run may change: outside CALL_ONCE, their handle is used for more than reading."""
    others = {tensor for node in graph.nodes if node.op != "READ_VARIABLE" for tensor in node.inputs}
    others.update(graph.outputs)
    for node in graph.nodes:
        if node.op == "VAR_HANDLE" and not node.is_custom and not others.isdisjoint(node.outputs):
            yield _name(node)
        if node.op != "CALL_ONCE":
            for inner in node.graphs.values():
                yield from _changing_names(inner)
