"""WORDS gives the class whose mean score has just reached a threshold, or -1."""

from __future__ import annotations

import math

import numpy as np

from mcucc.ir import DType, Node, Tensor
from mcucc.ir.options import NodeOptions, options_class
from mcucc.ir.step import CALL_CYCLES, Kernel, Read, Step, Update, Write, table
from mcucc.kernels.common.c_types import c_type, suffix
from mcucc.kernels.common.steps import Params
from mcucc.ops.core.operator import QUANTIZED, Operator, register
from mcucc.ops.signal.streams import counters
from mcucc.targets.target import Target


@options_class
class WordOptions(NodeOptions):
    threshold: float
    runs: int
    """The scores of this many runs are averaged."""
    pause: int
    """After a word, this many runs report none."""
    background: tuple[int, ...]


def lower(node: Node, target: Target) -> list[Step]:
    scores, options = node.inputs[0], node.options_as(WordOptions)
    is_float = scores.dtype is DType.FLOAT32
    least = options.threshold * options.runs
    if not is_float:
        steps = min(options.threshold / scores.scale + scores.zero_point, scores.dtype.limits[1])
        least = math.ceil(steps * options.runs)
    is_word = ~np.isin(np.arange(scores.size), options.background)
    params: Params = {
        "classes": scores.size,
        "runs": options.runs,
        "pause": options.pause,
        "least": float(least) if is_float else least,
        "is_word": table(is_word.astype(np.int8), "is_word", "For each class."),
    }
    silence = np.full((scores.size, options.runs), scores.zero_point, scores.dtype.numpy)
    history = Tensor("scores", scores.dtype, silence.shape, data=silence, is_variable=True)
    bindings = {"T": c_type(scores.dtype), "Sum": "float" if is_float else "int32_t"}
    kernel = Kernel("portable/audio/words", suffix(scores.dtype), bindings, stack=80)
    arguments = (Read(scores), Write(node.output), Update(history), counters(0, 0, 0))
    return [Step(kernel, params, arguments, cycles=CALL_CYCLES + scores.size * (16 + 7 * options.runs))]


register(
    Operator(
        name="WORDS",
        is_internal=True,
        types=(*QUANTIZED, DType.FLOAT32),
        keeps_type=False,
        shape=lambda node: (1,),
        lower=lower,
    )
)
