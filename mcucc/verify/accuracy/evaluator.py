"""Runs a model over labelled data, and scores what it gives."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from mcucc.driver.build import loaded, title_of
from mcucc.driver.job import Job, RunOptions, split_keywords
from mcucc.emit.interface import classifier, ports
from mcucc.formats import Source
from mcucc.formats.data.data import Data
from mcucc.formats.data.data_file import DataSource, InputSource
from mcucc.formats.data.scaling import to_real
from mcucc.ir import Array, Model
from mcucc.ir.program import Program
from mcucc.util.errors import ModelError, UsageError
from mcucc.verify.accuracy.detectors import detector_findings
from mcucc.verify.accuracy.layers import layer_losses
from mcucc.verify.accuracy.noise import Noise
from mcucc.verify.accuracy.other_model import OtherModel, counterpart
from mcucc.verify.accuracy.spoken_words import surest_runs, word_findings
from mcucc.verify.accuracy.tasks import Task, task_of
from mcucc.verify.accuracy.value import MOST_MISTAKES, ClassScore, Mistake
from mcucc.verify.accuracy.views import Evaluation

NO_LABELS = (
    "The data has no labels. Add `labels` to the .npz file, a column of them to the table, a folder for each class, "
    "or --targets FILE."
)


def evaluate(
    model: Source | Model,
    data: DataSource,
    targets: InputSource | None = None,
    *,
    against: Source | Model | None = None,
    min_accuracy: float | None = None,
    output_index: int | None = None,
    keep_state: bool = False,
    **options: Unpack[RunOptions],
) -> Evaluation:
    """Measures a model on `data`, whose labels are in it or in `targets`. `against` is a model to compare with."""
    place, reading = split_keywords(options)
    job = Job.of(model, data, place, replace(reading, targets=targets), "labels", keep_state)
    result = evaluate_job(job, model, against, output_index, needs_accuracy=min_accuracy is not None)
    if min_accuracy is not None:
        result.require_accuracy(min_accuracy)
    return result


def evaluate_job(
    job: Job, source: Source | Model, against: Source | Model | None, index: int | None, *, needs_accuracy: bool
) -> Evaluation:
    """`source` is the job's model, and `index` the output to judge."""
    other = None if against is None else OtherModel(_loaded_other(against), job.alone)
    notes = list(job.notes)
    found: dict[str, Any]
    if head := job.build.program.attachments.detector:
        found = detector_findings(job, head, other, needs_labels=needs_accuracy) | {"output_index": 0}
        if other:
            unlabelled = replace(job.alone, data=replace(job.alone.data, labels=None))
            raw = _findings(unlabelled, other, index, [], needs_accuracy=False)
            found |= {key: raw[key] for key in ("output_index", "snr_db")}
    elif (words := job.build.program.attachments.words) and job.data.labels is None and not needs_accuracy:
        found = _findings(job, other, index, notes, needs_accuracy=False) if other else {}
        found |= word_findings(job, words, notes)
    else:
        found = _findings(job, other, index, notes, needs_accuracy=needs_accuracy)
    if other and against is not None:
        found["against"] = title_of(against, "the other model")
        try:
            found["layers"] = layer_losses(job.alone, other)
        except ModelError as error:
            notes.append(f"The layers cannot be compared. {error}")
    samples = len(job.data.clips or job.data)
    title = title_of(source, job.build.options.name)
    return Evaluation(model=title, place=str(job.place), samples=samples, notes=tuple(notes), **found)


def _findings(
    job: Job, other: OtherModel | None, index: int | None, notes: list[str], *, needs_accuracy: bool
) -> dict[str, Any]:
    """Of a classifier or a regression. It adds to `notes`."""
    program, data = job.build.program, job.data
    index = _output_index(program, index)
    if data.labels is None and (other is None or needs_accuracy):
        raise UsageError(" ".join([NO_LABELS, *(note for note in data.notes if "ignored" in note)]))
    task = task_of(program.outputs[index], data.labels, data.classes, program.labels)
    if needs_accuracy and not task.names:
        raise UsageError("--min-accuracy needs classes, and these labels are the targets of a regression.")
    notes += [*task.notes, *[f"Output {index} is judged (--output-index)."] * (len(program.model_outputs) > 1)]

    rows, other_rows, scores, noise, not_finite = [], [], [], Noise(), 0
    others_samples = iter(job.alone.data if other else ())
    with other.start() if other else nullcontext() as process, job.started() as results:
        for _, outputs in results:
            real = to_real(outputs[index], task.output)
            not_finite += not np.isfinite(real).all()
            rows.append(task.reduced(real))
            scores += [real] * bool(data.clips)
            if other and process:
                wanted = counterpart(other.infer(process, next(others_samples)), index, task.output)
                other_rows.append(task.reduced(wanted))
                noise.add(real, wanted)
    if not_finite:
        notes.append(f"The output holds NaN or infinity for {not_finite:,} sample(s).")

    if data.clips and data.labels is not None:
        runs = surest_runs(job, scores)
        rows, other_rows = [rows[at] for at in runs], [other_rows[at] for at in runs if other]
        data = replace(data, files=[clip.name for clip in data.clips])
    predicted = task.predictions(rows)
    found = _scores(task, predicted, data) | {"output_index": index}
    if other:
        others = task.predictions(other_rows)
        found |= {f"against_{key}": value for key, value in _overall(task, others).items() if key != "max_error"}
        found |= {"snr_db": noise.snr_db, "agreement": _percent(predicted == others) if task.names else None}
    return found


def _output_index(program: Program, index: int | None) -> int:
    if index is None:
        index = scores.index if (scores := classifier(ports(program))) else 0
    if not 0 <= index < len(program.outputs):
        raise UsageError(f"--output-index is {index}, and the model has {len(program.outputs)} output(s), from 0 on.")
    if not (output := program.outputs[index]).size or output.dtype.numpy.kind == "c":
        raise UsageError(f"Output {index} is {output!r}, which cannot be scored.")
    return index


def _loaded_other(against: Source | Model) -> Model:
    try:
        return loaded(against)
    except ModelError as error:
        raise ModelError(*(f"--against: {reason}" for reason in error.reasons)) from None


def _overall(task: Task, predicted: Array) -> dict[str, Any]:
    if task.expected is None:
        return {}
    if task.names:
        return {"accuracy": _percent(predicted == task.expected)}
    errors = np.abs(predicted - task.expected)
    return {"mean_error": float(errors.mean()), "max_error": float(errors.max())}


def _scores(task: Task, predicted: Array, data: Data) -> dict[str, Any]:
    expected, names = task.expected, task.names
    if expected is None or not names:
        return _overall(task, predicted)
    if (is_unknown := (predicted < 0) | (predicted >= len(names))).any():  # only a model that gives numbers can
        predicted, names = np.where(is_unknown, len(names), predicted), (*names, "(other)")
    confusion = np.bincount((expected * len(names) + predicted).ravel(), minlength=len(names) ** 2)
    confusion = confusion.reshape(len(names), -1)
    counts = confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), confusion.sum(axis=0).tolist()
    classes = map(ClassScore.of, names, *counts)
    wrong = np.flatnonzero(predicted != expected)[: MOST_MISTAKES if expected.shape[1] == 1 else 0]
    mistakes = (Mistake(data.name_of(int(at)), names[expected[at, 0]], names[predicted[at, 0]]) for at in wrong)
    return _overall(task, predicted) | {"confusion": confusion, "classes": tuple(classes), "mistakes": tuple(mistakes)}


def _percent(is_true: Array) -> float:
    return 100 * int(is_true.sum()) / is_true.size
