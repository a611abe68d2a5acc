"""Tries the methods one after another, and keeps each that helps on the samples that were set aside."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mcucc.ir import DType
from mcucc.quantize.input_scaling import leading_nodes
from mcucc.quantize.model_file import uses_variable
from mcucc.quantize.trials import Methods, Trial, Trials
from mcucc.util.progress import progress, reported

NOTICEABLE_DB = 0.2
"""A smaller gain may be chance, and does not outweigh what helps most models."""
COSTLY_DB = 1.0
"""What a method must gain if it has a price: a float input, or samples that are clipped."""
MOST_NODES = 400
"""Each trial compiles the model, so a longer one gets only those that can gain much."""


def best_trial(trials: Trials, weights: DType) -> Trial:
    methods = Methods(scales_inputs=bool(leading_nodes(trials.graph)))
    changes = list(_changes(trials))
    with progress("Trying methods") as report:
        if weights is DType.INT4:
            trials.choose_narrow_layers(methods)
        best = trials.run(methods)
        tried = {methods}
        for change in reported(changes, report):
            methods = replace(best.methods, **change)
            if methods not in tried and (not methods.scales_inputs or _can_scale_inputs(trials, methods)):
                tried.add(methods)
                trial = trials.run(methods)
                best = trial if _merit(trial) > _merit(best) + _margin(best.methods, methods) else best
    return best


def _changes(trials: Trials) -> Iterator[dict[str, Any]]:
    """Uneven inputs and outliers come first, because their errors would hide all others."""
    inputs = [{"scales_inputs": True}, {"scales_inputs": False}]
    yield from inputs
    if np.intersect1d(trials.samples.outliers, trials.samples.calibration).size:
        yield from [{"drops_outliers": True}, *inputs]
    if len(trials.graph.nodes) <= MOST_NODES:
        yield from ({"balance": balance} for balance in (0, None))
        yield from ({"clipping_weight": weight} for weight in (1, 32))
        yield {"cancels_errors": False}
    if not any(map(uses_variable, trials.graph.nodes)):  # A variable cannot pass from one piece to another.
        yield {"refits": True}


def _can_scale_inputs(trials: Trials, methods: Methods) -> bool:
    """The model does it itself, or equalisation does."""
    return bool(leading_nodes(trials.graph)) or (methods.balance is not None and trials.can_even_inputs)


def _merit(trial: Trial) -> float:
    return trial.error.score_db - COSTLY_DB * (trial.methods.scales_inputs + trial.methods.drops_outliers)


def _margin(old: Methods, new: Methods) -> float:
    """Refitting seldom harms, so it is dropped only if it clearly does."""
    return -NOTICEABLE_DB if new.refits and not old.refits else NOTICEABLE_DB
