"""The graph from a model's scores to the word that was just said, if any."""

from __future__ import annotations

from collections.abc import Sequence

from mcucc.formats.data.scaling import is_quantised, real_range
from mcucc.ir import DType, Graph, Tensor, like
from mcucc.ir.attachments import Framing, WordDetector
from mcucc.ir.options import NodeOptions, SoftmaxOptions
from mcucc.ir.tensor import without_ones
from mcucc.ops.audio.words import WordOptions
from mcucc.ops.core.operator import QUANTIZED
from mcucc.sensors.audio.pipeline import Pipeline, floats
from mcucc.sensors.audio.recipe import DetectorRecipe
from mcucc.util.errors import UsageError

BACKGROUND_NAMES = ("silence", "unknown", "noise", "background", "background noise", "other")
LEAST_MEMORY_SECONDS = 1
"""A streaming model takes few frames at once, and remembers about this much."""


def word_detector(model: Graph, framing: Framing, recipe: DetectorRecipe, labels: Sequence[str]) -> WordDetector | None:
    """None unless the model's first output is one score or a row of them."""
    scores = like(model.outputs[0])
    is_real = scores.dtype is DType.FLOAT32 or scores.dtype in QUANTIZED and is_quantised(scores)
    if not (is_real and scores.size) or len(without_ones(scores.shape)) > 1:
        return None
    pipe = Pipeline("WORD_DETECTOR")
    shares = pipe.reshaped(scores, (1, scores.size))
    if not _gives_probabilities(model):
        shares = pipe.add("DEQUANTIZE", [shares], floats(*shares.shape)) if is_quantised(shares) else shares
        op, how = ("SOFTMAX", SoftmaxOptions(beta=1)) if scores.size > 1 else ("LOGISTIC", NodeOptions())
        shares = pipe.add(op, [shares], like(shares), how)
    run_ms = 1000 * framing.run_seconds
    background = _background(recipe, labels if len(labels) == scores.size else (), scores.size)
    options = WordOptions(
        threshold=recipe.threshold,
        runs=max(round(recipe.smoothing_ms / run_ms), 1),
        pause=round(recipe.pause_ms / run_ms),
        background=background,
    )
    word = pipe.add("WORDS", [shares], Tensor("word", DType.INT32, (1,)), options)
    cure = "Give --labels that name those silence or unknown, or list them as the detector's background."
    is_unsure = scores.size > 1 and not background and recipe.background is None
    return WordDetector(
        graph=Graph([scores], [word], pipe.nodes),
        notes=(f"The detector reports every class, since it knows of none that is no word. {cure}",) * is_unsure,
        classes=scores.size,
        background=background,
        delay=max(framing.seconds_at(0), LEAST_MEMORY_SECONDS) + options.runs * framing.run_seconds,
    )


def _gives_probabilities(model: Graph) -> bool:
    """Otherwise it gives logits, as PyTorch's models do."""
    tensor, producers = model.outputs[0], model.producers()
    while (node := producers.get(tensor)) and node.op in ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE"):
        tensor = node.inputs[0]
    if is_quantised(tensor) and real_range(tensor)[0] == 0 and real_range(tensor)[1] < 1.01:
        return True
    return bool(node and node.op in ("SOFTMAX", "LOGISTIC"))


def _background(recipe: DetectorRecipe, labels: Sequence[str], classes: int) -> tuple[int, ...]:
    if recipe.background is None:
        names = (label.replace("_", " ").strip().casefold() for label in labels)
        return tuple(at for at, name in enumerate(names) if name in BACKGROUND_NAMES)
    places: dict[int | str, int] = {at: at for at in range(classes)}
    places |= {label: at for at, label in enumerate(labels)}
    for unknown in (each for each in recipe.background if each not in places):
        known = ", ".join(labels) or f"0 to {classes - 1}, with no names unless you give --labels"
        raise UsageError(f"--audio: the detector's background has {unknown!r}, and the model's classes are {known}.")
    return tuple(sorted({places[each] for each in recipe.background}))
