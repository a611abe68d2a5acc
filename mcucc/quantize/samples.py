"""Chooses the samples to calibrate with and those to set aside, and says what is wrong with them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mcucc.formats.data.data import Data
from mcucc.ir import Array, Graph, Node
from mcucc.quantize.forms import is_real, weights_of
from mcucc.quantize.recording import Host, Recording
from mcucc.util.errors import ModelError, UsageError
from mcucc.util.progress import progress, reported

SEED = 2024
LEAST, ADVISED, MOST = 8, 100, 2000
"""Numbers of samples. Past the last, more no longer move the ranges."""
TENSOR_BYTES = 24 << 20
"""One tensor's values for all samples are in memory at once, so a model with large tensors uses fewer samples."""
SET_ASIDE = 0.25
OUTLIER_PERCENTILE, OUTLIER_FACTOR = 95, 2


@dataclass(frozen=True)
class Samples:
    """The arrays are rows of the recording, in rising order."""

    recording: Recording
    names: list[str]
    calibration: Array
    set_aside: Array
    outliers: Array

    def calibration_rows(self, drops_outliers: bool) -> Array:
        return np.setdiff1d(self.calibration, self.outliers) if drops_outliers else self.calibration


def usable_rows(data: Data, graph: Graph, keeps_state: bool) -> tuple[Array, list[str]]:
    """Reads the data once. Returns the numbers of the samples to use, and notes."""
    usable, damaged, first, varies = [], [], None, False
    for index, sample in enumerate(data):
        if all(np.isfinite(values).all() for values in sample.inputs):
            usable.append(index)
            first = first or sample.inputs
            varies = varies or not all(map(np.array_equal, first, sample.inputs))
        else:
            damaged.append(sample.name)
    notes = [f"{listed(damaged)} NaN or infinity, and {'was' if len(damaged) == 1 else 'were'} left out."] * bool(
        damaged
    )
    advice = f"Give {ADVISED} or more real inputs, of every kind that the model will meet."
    if len(usable) < LEAST:
        raise UsageError(
            " ".join([*notes, f"Quantising needs at least {LEAST} samples, and has {len(usable)}.", advice])
        )
    if not varies:
        raise UsageError(f"All {len(usable):,} samples are the same, so they show no ranges. {advice}")
    if len(usable) < ADVISED:
        notes.append(f"With only {len(usable)} samples, the ranges and the measured error are uncertain. {advice}")
    largest = max(tensor.nbytes for tensor in graph.tensors() if not tensor.is_constant)
    most = min(max(TENSOR_BYTES // max(largest, 1), ADVISED), MOST)
    if len(usable) <= most:
        return np.array(usable), notes
    notes.append(f"Of the {len(usable):,} samples, {'the first ' * keeps_state}{most:,} are used, which is enough.")
    return np.sort((usable if keeps_state else np.random.default_rng(SEED).permutation(usable))[:most]), notes


def listed(names: list[str], verb: tuple[str, str] = ("holds", "hold")) -> str:
    more = f" and {len(names) - 3:,} more" * (len(names) > 3)
    return f"{len(names):,} sample{'s' * (len(names) > 1)} ({', '.join(names[:3])}{more}) {verb[len(names) > 1]}"


def record(graph: Graph, data: Data, rows: Array, recording: Recording, host: Host) -> Samples:
    """Runs the float graph on these rows of the data."""
    names: list[str] = []

    def inputs() -> Iterator[list[Array]]:
        wanted = set(rows.tolist())
        for index, sample in zip(range(rows[-1] + 1), data, strict=False):
            if index in wanted:
                names.append(sample.name)
                yield sample.inputs

    recording.add(graph.inputs, inputs())
    computed = [each for node in graph.nodes for each in node.outputs if is_real(each) or each in graph.outputs]
    with progress("Calibrating") as report:
        frames = zip(recording.frames(graph.inputs), reported(rows.tolist(), report), strict=True)
        recording.add(computed, host.run(replace(graph, outputs=computed), (frame for frame, _ in frames)))
    _check_values(graph, recording)
    order = np.arange(len(rows)) if host.keeps_state else np.random.default_rng(SEED).permutation(len(rows))
    calibration, set_aside = map(np.sort, np.split(order, [len(rows) - int(len(rows) * SET_ASIDE)]))
    return Samples(recording, names, calibration, set_aside, _outliers(graph, recording))


def _check_values(graph: Graph, recording: Recording) -> None:
    """A mask may hold infinity, as long as that reaches no layer."""
    read_by_layers = {tensor for node in graph.nodes if weights_of(node) for tensor in node.inputs}
    for node in graph.nodes:
        for tensor in filter(is_real, node.outputs):
            values = recording[tensor]
            if (~np.isfinite(values) if tensor in read_by_layers else np.isnan(values)).any():
                raise overflow_error(node)


def overflow_error(node: Node) -> ModelError:
    return ModelError(
        f"On these samples, {node.origins[0]} gives NaN or infinity, which integers cannot hold. Check that the "
        "samples are scaled as in training."
    )


def _outliers(graph: Graph, recording: Recording) -> Array:
    """The rare samples whose largest value is far beyond the others', in an input or in most layers."""

    def excess(values: Array) -> Array:
        peaks = np.abs(values).reshape(len(values), -1).max(axis=1, initial=0)
        usual = np.percentile(peaks, OUTLIER_PERCENTILE, method="lower")
        return np.asarray(peaks / usual if 0 < usual < np.inf else np.zeros_like(peaks))

    layers = [excess(recording[node.output]) for node in graph.nodes if weights_of(node)]
    measures = [excess(recording[tensor]) for tensor in graph.inputs if is_real(tensor)]
    measures += [np.median(layers, axis=0)] if layers else []
    outliers = np.flatnonzero((np.array(measures) > OUTLIER_FACTOR).any(axis=0))
    is_rare = len(outliers) <= len(recording) * (100 - OUTLIER_PERCENTILE) // 100
    return outliers if is_rare else outliers[:0]


def constant_input_notes(graph: Graph, recording: Recording) -> Iterator[str]:
    for index, tensor in enumerate(graph.inputs):
        if is_real(tensor) and ((values := recording[tensor]) == values[0]).all():
            yield (
                f"Input {index} is the same in every sample, so its range is a guess. If it is the model's state, "
                "give the values that it takes while the model runs."
            )
