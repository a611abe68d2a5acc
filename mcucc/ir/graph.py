"""Nodes, graphs and whole models."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from mcucc.ir.dtype import DType
from mcucc.ir.options import CustomOptions, NodeOptions
from mcucc.ir.tensor import Tensor

Kind = TypeVar("Kind", bound=NodeOptions)


@dataclass(frozen=True)
class Origin:
    """An operator of the user's file, as messages and reports name it."""

    op: str
    index: int
    subgraph: int = 0
    name: str = ""
    """The file's own name for it, quoted, in a format that has such names."""

    def __str__(self) -> str:
        place = f"{self.index} of subgraph {self.subgraph}" if self.subgraph else self.index
        return f"operator {place} ({f'{self.op} {self.name}'.rstrip()})"

    @property
    def label(self) -> str:
        """A short name, for tables and comments."""
        return f"{self.op} #{self.index}{f' of subgraph {self.subgraph}' if self.subgraph else ''}"


@dataclass(eq=False)
class Node:
    op: str
    """A name from the table of operators, which follows TFLite's names, or a custom operator's own name."""
    inputs: list[Tensor]
    """An optional operand that is left out is `ABSENT`."""
    outputs: list[Tensor]
    options: NodeOptions = NodeOptions()
    """Each operator has one type of options. Read them with `options_as`."""
    origins: tuple[Origin, ...] = ()
    intermediates: list[Tensor] = field(default_factory=list)
    graphs: dict[str, Graph] = field(default_factory=dict)
    """The subgraphs that it calls, by role: `cond` and `body` for WHILE, `then` and `else` for IF."""

    def options_as(self, kind: type[Kind]) -> Kind:
        assert isinstance(self.options, kind), f"{self.op} needs {kind.__name__}, and has {self.options}"
        return self.options

    @property
    def is_custom(self) -> bool:
        return isinstance(self.options, CustomOptions)

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    @property
    def operands(self) -> list[Tensor]:
        """The inputs that are there."""
        return [tensor for tensor in self.inputs if tensor is not ABSENT]

    def optional(self, index: int) -> Tensor | None:
        return self.inputs[index] if index < len(self.inputs) and self.inputs[index] is not ABSENT else None


class Translator(Protocol):
    """Makes the nodes and outputs of a graph, for a format whose operators cannot be read without their shapes."""

    def __call__(self, graph: Graph, resolve: Callable[[Node], None], *, for_tflite: bool) -> list[str]:
        """The graph's inputs have their final shapes. Returns notes for the user, or raises ModelError.

        `resolve` gives a node's outputs their shapes, and their values if it can, or raises Unsupported.
        With `for_tflite`, only such nodes are made as a TFLite file can hold, and as mean the same there.
        """


@dataclass(eq=False)
class Graph:
    """Nodes in an order in which they can run."""

    inputs: list[Tensor]
    outputs: list[Tensor]
    nodes: list[Node]
    name: str = ""
    translator: Translator | None = None
    """While it has one, the graph holds only its inputs. Resolving it makes the rest."""

    def tensors(self) -> list[Tensor]:
        used = (tensor for node in self.nodes for tensor in (*node.operands, *node.intermediates, *node.outputs))
        return list(dict.fromkeys([*self.inputs, *used, *self.outputs]))

    def producers(self) -> dict[Tensor, Node]:
        return {tensor: node for node in self.nodes for tensor in node.outputs}

    def walk(self) -> Iterator[Graph]:
        """This graph and all that it calls."""
        yield self
        for node in self.nodes:
            for graph in node.graphs.values():
                yield from graph.walk()

    def copy(self) -> Graph:
        """A graph that passes may change freely. Each call of a subgraph gets a copy of its own."""
        twins = {tensor: replace(tensor) for tensor in self.tensors()} | {ABSENT: ABSENT}

        def mapped(tensors: list[Tensor]) -> list[Tensor]:
            return [twins[tensor] for tensor in tensors]

        nodes = [
            replace(
                node,
                inputs=mapped(node.inputs),
                outputs=mapped(node.outputs),
                intermediates=mapped(node.intermediates),
                graphs={role: graph.copy() for role, graph in node.graphs.items()},
            )
            for node in self.nodes
        ]
        return Graph(mapped(self.inputs), mapped(self.outputs), nodes, self.name, self.translator)


@dataclass(frozen=True)
class Signature:
    """Names for a graph's inputs and outputs. The values are positions in `graph.inputs` and `graph.outputs`."""

    key: str
    graph: Graph
    inputs: dict[str, int]
    outputs: dict[str, int]


@dataclass(eq=False)
class Model:
    graphs: list[Graph]
    """The main graph comes first."""
    signatures: list[Signature] = field(default_factory=list)
    description: str = ""
    labels: tuple[str, ...] = ()
    """Class names that came with the file."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the file was read."""
    sha256: str = ""
    """Of the file, in hexadecimal. It is empty for a model that was made in memory."""


ABSENT = Tensor("absent", DType.VARIANT, (0,))
