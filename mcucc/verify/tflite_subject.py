"""TFLite and Circle models, whose references are TensorFlow Lite Micro and then LiteRT."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mcucc.formats import Source, as_tflite, open_model, write_tflite
from mcucc.formats.data.frames import Frames
from mcucc.formats.tflite.model_file import ModelFile
from mcucc.formats.tflite.model_reader import read_model
from mcucc.ir import DType, Graph, Model, Shape, Tensor
from mcucc.util.errors import ModelError
from mcucc.verify.detections import with_unused_results_cleared
from mcucc.verify.interpreters import LITERT, LITERT_OPTIMISED, TFLM, CannotRun
from mcucc.verify.known_faults import is_hybrid, known_faults, litert_for
from mcucc.verify.subject import Expected, NoInterpreter, Subject
from mcucc.verify.tolerance import has_hybrid_operators, tolerances


@dataclass(frozen=True)
class TfliteSubject(Subject):
    source: Source | Model

    def interpret(self, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
        file = self._file_with(inner)
        graph = read_model(file.document, file.schema).graphs[0]
        shapes = [tensor.file_shape for tensor in (*self.program.outputs, *inner)]
        faults, passed_over = known_faults(graph), []
        for interpreter in (TFLM, litert_for(graph)):
            try:
                if interpreter in faults:
                    raise CannotRun(faults[interpreter])
                outputs = with_unused_results_cleared(graph, interpreter.run(_as_tflite(file), inputs, shapes))
            except CannotRun as reason:
                passed_over.append(f"{interpreter.title} {reason}.")
                continue
            bounds = tolerances(
                graph,
                outputs,
                rounds_alike=interpreter is TFLM,
                second_opinion=lambda: _second_opinion(file, graph, inputs, shapes),
            )
            title = interpreter.title + "'s reference kernels" * (interpreter is LITERT)
            return Expected(outputs, bounds, interpreter.key, title, tuple(passed_over))
        raise NoInterpreter(*passed_over)

    def _file_with(self, inner: Sequence[Tensor]) -> ModelFile:
        """A file whose main subgraph is the one that was compiled, with `inner` as further outputs.

        The file's own fields are edited, and not a Graph, so that no reference depends on how mcucc understands them.
        """
        file = open_model(write_tflite(self.source) if isinstance(self.source, Model) else self.source)
        subgraphs = file.document["subgraphs"]
        main = subgraphs[self.subgraph_index]
        tensors, outputs = list(main.get("tensors", ())), list(main.get("outputs", ()))
        shapes = dict(zip(main.get("inputs", ()), (tensor.file_shape for tensor in self.program.inputs), strict=True))
        for at, tensor in zip(outputs, self.program.outputs, strict=True):
            if not len(tensors[at].get("shape", ())):  # Converters give a detector's outputs none, and TFLM needs it.
                shapes[at] = tensor.file_shape
        for at, shape in shapes.items():
            tensors[at] = tensors[at] | {"shape": shape, "shape_signature": shape}
        main = main | {"tensors": tensors, "outputs": outputs + [tensor.source_index for tensor in inner]}
        # Nothing calls the old main subgraph, so it can go, and the others keep their indices.
        document = file.document | {"subgraphs": [main, *subgraphs[1:]], "signature_defs": []}
        return replace(file, document=document, attachments={})


def _as_tflite(file: ModelFile) -> bytes:
    try:
        return as_tflite(file)
    except ModelError:
        raise CannotRun("cannot run this model (it has no TFLite form)") from None


def _second_opinion(file: ModelFile, graph: Graph, inputs: Frames, shapes: Sequence[Shape]) -> Frames | None:
    with suppress(CannotRun, ModelError):
        model = _with_float_weights(graph) if has_hybrid_operators(graph) else as_tflite(file)
        return LITERT_OPTIMISED.run(model, inputs, shapes)
    return None


def _with_float_weights(graph: Graph) -> bytes:
    graph = graph.copy()
    for node in filter(is_hybrid, [node for each in graph.walk() for node in each.nodes]):
        node.inputs = [_dequantised(tensor) for tensor in node.inputs]
    return write_tflite(Model([graph]))


def _dequantised(tensor: Tensor) -> Tensor:
    if not (tensor.is_constant and tensor.quantization and tensor.dtype.itemsize == 1):
        return tensor
    along_axis = [-1 if axis == tensor.quantization.axis else 1 for axis in range(tensor.rank)]
    values = (tensor.value * np.reshape(tensor.quantization.scales, along_axis)).astype(np.float32)
    return replace(tensor, dtype=DType.FLOAT32, quantization=None, data=values)
