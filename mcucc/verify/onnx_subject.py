"""ONNX models, whose reference is ONNX Runtime with its optimisations off."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnx import ModelProto

from mcucc.formats.data.frames import Frames
from mcucc.formats.onnx.protos import value_names
from mcucc.formats.onnx.reference_file import disturbed, has_nodes, with_outputs
from mcucc.formats.onnx.translator import OnnxTranslator
from mcucc.ir import Array, DType, Graph, Tensor
from mcucc.ir.sources import from_source
from mcucc.ir.step import Step
from mcucc.passes.resolve.translation import translate
from mcucc.util.errors import ToolError
from mcucc.verify.interpreters import ONNX_RUNTIME, CannotRun
from mcucc.verify.subject import Expected, NoInterpreter, Subject
from mcucc.verify.tolerance import HYBRID_TOLERANCE, largest, rounding_tolerance, step_size

SECOND_OPINIONS = 2


@dataclass(frozen=True)
class OnnxSubject(Subject):
    def interpret(self, inputs: Frames, inner: Sequence[Tensor]) -> Expected:
        tensors, values = [*self.graph.outputs, *inner], value_names(self._file.graph)
        names = [each.name for each in self._file.graph.output] + [values[each.source_index or 0] for each in inner]
        sizes = {name: (tensor.size,) for name, tensor in zip(names, tensors, strict=True)}
        file = with_outputs(self._file, list(sizes))

        def results(model: ModelProto) -> Frames:
            arrays = ONNX_RUNTIME.run(model.SerializeToString(), inputs, list(sizes.values()))
            by_name = dict(zip(sizes, arrays, strict=True))
            return [self._as_stored(tensor, by_name[name]) for name, tensor in zip(names, tensors, strict=True)]

        try:
            wanted = results(file)
        except CannotRun as reason:
            raise NoInterpreter(f"{ONNX_RUNTIME.title} {reason}.") from None
        others = []
        for variant in filter(None, (disturbed(file, seed) for seed in range(SECOND_OPINIONS))):
            with suppress(CannotRun):
                others.append(results(variant))
        bounds = tuple(self._tolerance(*each) for each in zip(tensors, wanted, *others, strict=True))
        return Expected(wanted, bounds, ONNX_RUNTIME.key, ONNX_RUNTIME.title)

    def original(self, step: Step) -> Tensor | None:
        return step.output if step.output.source_index is not None else None

    def originals(self, inner: Sequence[Tensor]) -> list[Tensor]:
        if inner:
            raise ToolError("Only ONNX Runtime can give the values inside an ONNX model.")
        return []

    @cached_property
    def graph(self) -> Graph:
        graph = self.signature.graph.copy()
        translate(graph, self.options.input_shapes)
        return graph

    @property
    def _file(self) -> ModelProto:
        translator = self.signature.graph.translator
        assert isinstance(translator, OnnxTranslator)
        return translator.model

    def _as_stored(self, tensor: Tensor, frames: Array) -> Array:
        """A tensor may hold the file's value in another order, quantised, or as the index of a class."""
        if frames.dtype.kind == "U":
            frames = (frames[..., None] == np.array(self.model.labels)).argmax(axis=-1)
        elif tensor.dtype is DType.INT8 and frames.dtype.kind == "f":
            frames = np.clip(np.rint(np.nan_to_num(frames) / tensor.scale) + tensor.zero_point, -128, 127)
        elif tensor.dtype is DType.INT8 and frames.dtype == np.uint8:
            frames = frames.astype(np.int16) - 128
        return np.stack([from_source(tensor, frame) for frame in frames.astype(tensor.dtype.numpy)])

    def _tolerance(self, tensor: Tensor, wanted: Array, *disturbed_results: Array) -> float:
        """mcucc rounds as TFLM does, so a quantised result may be off by 3 steps, plus twice a disturbance."""
        bound = rounding_tolerance(wanted)
        if wanted.dtype.kind == "f" and has_nodes(self._file, "DynamicQuantizeLinear", "DynamicQuantizeLSTM"):
            bound += HYBRID_TOLERANCE * largest(wanted)
        if disturbed_results:
            # A float layer after the last quantised one has no step of its own.
            step = step_size(self.graph, tensor) or (wanted.dtype.kind == "f") * largest(wanted) / 255
            bound += 3 * step + 2 * max(largest(wanted.astype(float) - each) for each in disturbed_results)
        return bound
