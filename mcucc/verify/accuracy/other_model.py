"""The model of `--against`, which runs on this computer and gets the same real values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcucc.device.host_process import HostProcess
from mcucc.driver.compiler import choose_signature
from mcucc.driver.host import start_on_host, with_nodes
from mcucc.driver.job import Job
from mcucc.formats.data.data import Sample
from mcucc.formats.data.scaling import to_real, to_stored
from mcucc.ir import Array, Graph, Model, Shape, Tensor
from mcucc.ir.tensor import without_ones
from mcucc.util.errors import UsageError


class OtherModel:
    def __init__(self, model: Model, job: Job) -> None:
        """The job has no front end and no head."""
        self._job = job
        options, own = job.build.options, job.build.program.inputs
        signature = options.signature if any(each.key == options.signature for each in model.signatures) else None
        inputs = choose_signature(model, signature).graph.inputs
        if len(inputs) != len(own):
            raise UsageError(f"The model has {len(own)} input(s), and that of --against has {len(inputs)}.")
        pairs = zip(inputs, own, strict=True)
        shapes = {other.name: mine.file_shape for other, mine in pairs if options.input_shapes and other.dynamic_axes}
        self._options = replace(options, signature=signature, input_shapes=shapes, channels_last=False)
        self._model = with_nodes(model, self._options)
        self.graph: Graph = choose_signature(self._model, signature).graph

    def start(self, inner: Sequence[Tensor] = ()) -> HostProcess:
        return start_on_host(self._model, self._options, inner)

    def infer(self, process: HostProcess, sample: Sample) -> list[Array]:
        """The real values of all that the process gives."""
        program = process.program
        triples = zip(sample.real, self._job.build.program.inputs, program.inputs, strict=True)
        inputs = [
            to_stored(rearranged(mine.to_file_layout(real[None])[0, ...], other.shape, "input"), other)
            for real, mine, other in triples
        ]
        own = replace(sample, inputs=inputs, name=f"{sample.name}, in --against")
        return list(map(to_real, self._job.infer(process, own), program.outputs))


def counterpart(outputs: Sequence[Array], index: int, tensor: Tensor) -> Array:
    """The other model's output at the same position, or else its first of the same size: converters reorder them."""
    candidates = [*outputs[index : index + 1], *outputs]
    found = next((each for each in candidates if each.size == tensor.size), candidates[0])
    return tensor.from_file_layout(rearranged(found, tensor.file_shape, "output")[None])[0, ...]


def rearranged(values: Array, shape: Shape, what: str) -> Array:
    """The same frame in another model's shape, which may be flat, or have its channels at the other end."""
    values, sizes = values.squeeze(), without_ones(shape)
    is_flat = values.size == np.prod(shape) and 1 in (values.ndim, len(sizes))
    if values.shape == sizes or is_flat:
        return values.reshape(shape)
    for moved in (np.moveaxis(values, 0, -1), np.moveaxis(values, -1, 0)) if values.ndim else ():
        if moved.shape == sizes:
            return moved.reshape(shape)
    raise UsageError(
        f"--against: one model's {what} has the sizes {list(values.shape)}, and the other's {list(sizes)}."
    )
