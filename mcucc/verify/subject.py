"""The model as the references get it: a file whose main subgraph is the one that mcucc compiled."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mcucc.driver.compiler import choose_signature
from mcucc.formats import Source, open_model, write_tflite
from mcucc.formats.tflite.model_file import ModelFile
from mcucc.formats.tflite.model_reader import read_model
from mcucc.formats.tflite.schema import Document
from mcucc.ir import Graph, Model, Shape, Tensor
from mcucc.ir.program import Program


@dataclass(frozen=True)
class Subject:
    """It is edited as a document, so that no reference depends on how mcucc understands the operators."""

    file: ModelFile
    subgraph: int
    """Where the main subgraph is in the user's file."""
    output_shapes: tuple[Shape, ...]

    @staticmethod
    def of(source: Source | Model, program: Program, signature: str | None) -> Subject:
        file = open_model(write_tflite(source) if isinstance(source, Model) else source)
        model = read_model(file.document, file.schema)
        with warnings.catch_warnings(action="ignore"):  # the build has made its notes
            index = model.graphs.index(choose_signature(model, signature).graph)
        chosen = file.document["subgraphs"][index]
        tensors = list(chosen.get("tensors", ()))
        for at, fixed in zip(chosen.get("inputs", ()), program.inputs, strict=True):
            tensors[at] = tensors[at] | {"shape": fixed.shape, "shape_signature": fixed.shape}
        shapes = tuple(tensor.shape for tensor in program.outputs)
        for at, shape in zip(chosen.get("outputs", ()), shapes, strict=True):
            if not len(tensors[at].get("shape", ())):  # Converters give a detector's outputs none, and TFLM needs it.
                tensors[at] = tensors[at] | {"shape": shape, "shape_signature": shape}
        return Subject(_with_main(file, chosen | {"tensors": tensors}), index, shapes)

    @cached_property
    def model(self) -> Model:
        return read_model(self.file.document, self.file.schema)

    @property
    def graph(self) -> Graph:
        return self.model.graphs[0]

    def exposing(self, tensors: Sequence[Tensor]) -> Subject:
        """The same model, with these of the file's tensors as further outputs."""
        main = self.file.document["subgraphs"][0]
        outputs = [*main["outputs"], *(tensor.source_index for tensor in tensors)]
        shapes = (*self.output_shapes, *(tensor.shape for tensor in tensors))
        return Subject(_with_main(self.file, main | {"outputs": outputs}), self.subgraph, shapes)


def _with_main(file: ModelFile, main: Document) -> ModelFile:
    """Nothing calls the old main subgraph, so it can go, and the others keep their indices."""
    document = file.document | {"subgraphs": [main, *file.document["subgraphs"][1:]], "signature_defs": []}
    return replace(file, document=document, attachments={})
