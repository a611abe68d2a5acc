"""The graph from one hop of PCM to the model's input. Most of its runs end early, since the model is not yet due."""

from __future__ import annotations

from functools import partial, reduce

from mcucc.formats.data.scaling import is_quantised
from mcucc.ir import DType, Graph, Shape, Tensor, like
from mcucc.ir.attachments import AudioFrontEnd, Framing
from mcucc.ir.tensor import without_ones
from mcucc.ops.audio.peak import PeakOptions
from mcucc.ops.core.operator import QUANTIZED
from mcucc.passes.editing import transpose
from mcucc.sensors.audio.fixed_features import fixed_features
from mcucc.sensors.audio.float_features import Stage, float_stages
from mcucc.sensors.audio.pipeline import Pipeline, floats
from mcucc.sensors.audio.recipe import FixedRecipe, FloatRecipe, Recipe
from mcucc.util.errors import UsageError

USUAL_SECONDS_PER_RUN = 0.1


def audio_front_end(model: Graph, fed: Tensor, recipe: Recipe) -> AudioFrontEnd:
    """`fed` stands for the resolved model's input."""
    if len(model.inputs) > 1:
        raise UsageError(f"--audio needs a model with one input, and this one takes {model.inputs}.")
    if not (fed.dtype is DType.FLOAT32 or fed.dtype in QUANTIZED and is_quantised(fed)):
        raise UsageError(f"--audio makes float or quantised features, and the model takes {fed!r}.")
    frames, is_transposed = _window_in(fed, recipe)
    usual = frames if is_streaming(model) else round(USUAL_SECONDS_PER_RUN * recipe.sample_rate / recipe.hop_length)
    framing = framing_of(recipe, frames, recipe.hops_per_run or min(max(usual, 1), frames))
    pipe, pcm = Pipeline("AUDIO"), Tensor("hop of PCM", DType.INT16, (framing.hop,))
    each_frame, each_run = _stages(pipe, pcm, recipe, framing, fed)
    frame = pipe.latest(pcm, (recipe.span,), framing.frame_hops, framing.frame_hops, 1)
    features = _through(each_frame, frame)
    window = _through(each_run, pipe.latest(features, (frames, features.size), frames, frames, framing.hops_per_run))
    if is_transposed:
        pipe.nodes.append(transpose(window, (1, 0), like(window, window.shape[::-1]), pipe.origins))
    result = pipe.reshaped(pipe.nodes[-1].output, fed.shape)
    return AudioFrontEnd(
        graph=Graph([pcm], [result], pipe.nodes),
        macros={"SAMPLE_RATE": framing.sample_rate, "HOP_SAMPLES": framing.hop, "HOPS_PER_RUN": framing.hops_per_run},
        notes=(
            f"The model takes PCM at {framing.sample_rate:,} Hz. It runs every {1000 * framing.run_seconds:.4g} ms, on "
            f"{frames:,} frame(s) of {recipe.width:,} features.",
        ),
        framing=framing,
    )


def is_streaming(model: Graph) -> bool:
    """Such a model remembers earlier frames itself, and so gets each only once."""
    return any(tensor.is_variable for graph in model.walk() for tensor in graph.tensors())


def framing_of(recipe: Recipe, frames: int, hops_per_run: int) -> Framing:
    return Framing(recipe.sample_rate, recipe.span, recipe.hop_length, frames, hops_per_run, recipe.padding)


def window_shape(recipe: Recipe, frames: int) -> Shape:
    return (frames, recipe.width) if recipe.layout == "frames_first" else (recipe.width, frames)


def _window_in(fed: Tensor, recipe: Recipe) -> tuple[int, bool]:
    """The frames that the model takes, and whether they are its last axis. The recipe's layout settles a doubt."""
    frames, sizes = recipe.frames or max(fed.size // recipe.width, 1), without_ones(fed.shape)
    shape, is_transposed = window_shape(recipe, frames), recipe.layout == "features_first"
    if sizes in (without_ones(shape), without_ones((frames * recipe.width,))):
        return frames, is_transposed
    if sizes == without_ones(shape[::-1]):
        return frames, not is_transposed
    made = ",".join(map(str, window_shape(recipe, recipe.frames or -1))).replace("-1", "frames")
    raise UsageError(f"--audio makes features of the shape [{made}], and the model takes {fed}.")


def _stages(
    pipe: Pipeline, pcm: Tensor, recipe: Recipe, framing: Framing, fed: Tensor
) -> tuple[list[Stage], list[Stage]]:
    if isinstance(recipe, FixedRecipe):
        return [partial(fixed_features, pipe, recipe=recipe, fed=fed)], []
    assert isinstance(recipe, FloatRecipe)
    peaks = None
    if recipe.normalize != "none":
        peak = pipe.add("PEAK", [pcm], floats(1), PeakOptions(of_magnitudes=recipe.normalize == "abs"))
        peaks = pipe.latest(peak, (framing.first_run_hops,), framing.first_run_hops, 1, 1)
    return float_stages(pipe, recipe, fed, peaks)


def _through(stages: list[Stage], values: Tensor) -> Tensor:
    return reduce(lambda tensor, stage: stage(tensor), stages, values)
