"""The model under test, as a reference needs it. Each file format has a subclass, which knows its interpreters."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mcucc.driver.compiler import choose_signature
from mcucc.driver.options import Options
from mcucc.formats.data.frames import Frames
from mcucc.ir import Graph, Model, Signature, Tensor
from mcucc.ir.program import Program
from mcucc.ir.step import Step


@dataclass(frozen=True)
class Expected:
    """What a model should give, and who says so."""

    outputs: Frames
    tolerances: tuple[float, ...]
    """The largest allowed difference, for each output."""
    reference: str
    """Its key in JSON, such as `tflm`."""
    title: str
    """Its name in a sentence."""
    notes: tuple[str, ...] = ()


class NoInterpreter(Exception):
    """Its arguments are sentences, which say why each interpreter was passed over."""


@dataclass(frozen=True)
class Subject(ABC):
    model: Model
    """As it was read, before any pass."""
    options: Options
    program: Program
    """The model, compiled with those options."""

    @abstractmethod
    def interpret(self, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
        """Runs the frames in order in the format's best interpreter, or raises NoInterpreter.

        The result has the program's outputs and then `inner`, which are tensors of the program that `original` knows.
        Each has the type that it has in the program. Like the inputs, each has its tensor's `file_shape`.
        """

    def original(self, step: Step) -> Tensor | None:
        """The tensor of `graph` whose very bytes this step writes, if the passes have left one."""
        tensor = step.output
        found = self._computed.get(tensor.source_index)
        is_same = found and (found.name, found.dtype) == (tensor.name, tensor.dtype) and not tensor.source_moves
        is_in_graph = all(origin.subgraph == self.subgraph_index for origin in step.origins)
        return found if is_same and is_in_graph else None

    @cached_property
    def signature(self) -> Signature:
        return choose_signature(self.model, self.options.signature)

    @property
    def graph(self) -> Graph:
        """The one of the model's graphs that was compiled."""
        return self.signature.graph

    @property
    def subgraph_index(self) -> int:
        return self.model.graphs.index(self.graph)

    def originals(self, inner: Sequence[Tensor]) -> list[Tensor]:
        """The tensors of `graph` that these of the program stand for."""
        return [self._computed[tensor.source_index] for tensor in inner]

    @cached_property
    def _computed(self) -> dict[int | None, Tensor]:
        return {tensor.source_index: tensor for tensor in self.graph.producers() if tensor.source_index is not None}
