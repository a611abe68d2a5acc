"""Compares the outputs of a changed model with those of the float one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mcucc.formats.data.scaling import to_real
from mcucc.ir import Array, Graph, Tensor
from mcucc.quantize.forms import is_real
from mcucc.quantize.recording import Recording
from mcucc.verify.accuracy.noise import Noise

TEMPERATURE = 3
"""A SOFTMAX hides the errors in all but a few doubtful samples, so that chance would decide between two methods. They
are compared on a softer one."""


@dataclass(frozen=True)
class Error:
    samples: int
    snr_db: float
    agreement: float | None
    """The percentage of samples with the same top class, if an output is a row of scores."""
    score_db: float
    """The signal-to-noise ratio by which methods are compared."""


class Judge:
    def __init__(self, graph: Graph, values: Recording) -> None:
        producers = graph.producers()
        self._logits = {
            output: node.inputs[0]
            for output in graph.outputs
            if (node := producers[output]).op == "SOFTMAX" and node.inputs[0] in producers and is_real(output)
        }
        self._outputs, self._values = graph.outputs, values
        self.tensors = list(dict.fromkeys([*graph.outputs, *self._logits.values()]))
        """Those whose values `error` needs."""

    def error(self, tensors: Sequence[Tensor], frames: Iterable[Sequence[Array]]) -> Error:
        """`tensors` stand for `self.tensors` in the changed model, and `frames` has their values for each sample."""
        noise, softened, agreeing = Noise(), Noise(), 0
        scores = next((each for each in self._outputs if each.rank and each.size == each.shape[-1] > 1), None)
        for frame, exact_frame in zip(frames, self._values.frames(self.tensors), strict=True):
            actual = dict(zip(self.tensors, map(to_real, frame, tensors), strict=True))
            exact = dict(zip(self.tensors, map(to_real, exact_frame, self.tensors), strict=True))
            # A class's number is no signal, so it counts only if there is nothing else.
            for output in list(filter(is_real, self._outputs)) or self._outputs:
                noise.add(actual[output], exact[output])
                if logits := self._logits.get(output):
                    softened.add(_soft(actual[logits]), _soft(exact[logits]))
                else:
                    softened.add(actual[output], exact[output])
            agreeing += bool(scores and actual[scores].argmax() == exact[scores].argmax())
        return Error(
            len(self._values), noise.snr_db, 100 * agreeing / len(self._values) if scores else None, softened.snr_db
        )


def _soft(logits: Array) -> Array:
    powers = np.exp((logits - logits.max(axis=-1, keepdims=True)) / TEMPERATURE)
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
