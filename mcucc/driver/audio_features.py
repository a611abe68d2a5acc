"""An audio front end with no compiled model behind it: for training one, and for quantising one."""

from __future__ import annotations

import os
from dataclasses import replace

import numpy as np

from mcucc.driver.attached import through_front_end
from mcucc.driver.options import Options
from mcucc.formats.data.data import Data
from mcucc.formats.data.data_file import DataSource, listed, read_sounds
from mcucc.formats.data.options import DataOptions
from mcucc.formats.data.recordings import frames_in
from mcucc.formats.data.sound_sources import find_sounds
from mcucc.ir import Array, DType, Graph, Tensor, like
from mcucc.sensors.audio.front_end import audio_front_end, framing_of, window_shape
from mcucc.sensors.audio.recipe import MOST_FRAMES, Recipe
from mcucc.sensors.audio.recipe_file import read_recipe
from mcucc.util.errors import UsageError
from mcucc.util.progress import progress


def audio_features(audio: str | os.PathLike[str], data: DataSource, *, frames: int | None = None) -> Array:
    """The real features of each clip of `data`, from the same C that `audio` puts in front of a model.

    Each clip is padded or cut to `frames`. By default that is the preset's or the file's, or else the longest clip's.
    """
    recipe = read_recipe(audio)
    frames = (recipe.frames or _most_frames(data, recipe)) if frames is None else frames
    if not 1 <= frames <= MOST_FRAMES:
        raise UsageError(f"A clip would have {frames:,} frames, and may have 1 to {MOST_FRAMES:,}.")
    fed = Tensor("features", DType.FLOAT32, window_shape(recipe, frames))
    recipe = replace(recipe, frames=frames, hops_per_run=MOST_FRAMES)
    features = model_inputs(Graph([fed], [fed], []), recipe, data, DataOptions())
    return np.stack([sample.real[0] for sample in features if sample.is_first])


def model_inputs(model: Graph, recipe: Recipe, data: DataSource, reading: DataOptions) -> Data:
    """What a resolved model would get in each of its runs."""
    fed = model.inputs[0]
    front_end = audio_front_end(model, like(fed), recipe)
    with progress("Reading") as report:
        sounds = read_sounds(data, front_end.framing, front_end.graph.inputs[0], reading, "inputs", report)
    return through_front_end(sounds, front_end, fed, Options())


def _most_frames(data: DataSource, recipe: Recipe) -> int:
    lengths = (len(sound.pcm(recipe.sample_rate)[0]) for sound in find_sounds(listed(data)).sounds)
    return max(frames_in(max(lengths), framing_of(recipe, 1, 1)), 1)
