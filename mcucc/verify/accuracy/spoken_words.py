"""Runs a model with `--audio` over long recordings, and counts the words that its detector misses or imagines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcucc.driver.job import Job
from mcucc.formats.data.label_tracks import Region, read_label_track
from mcucc.ir import Array
from mcucc.ir.attachments import WordDetector
from mcucc.util.errors import UsageError
from mcucc.verify.accuracy.value import MOST_MISTAKES, ClassScore, Mistake

NOTHING = "(nothing)"


def word_findings(job: Job, detector: WordDetector, notes: list[str]) -> dict[str, Any]:
    """It adds to `notes`."""
    program, clips = job.build.program, job.data.clips
    framing = program.attachments.framing
    assert framing
    names = program.labels if len(program.labels) == detector.classes else tuple(map(str, range(detector.classes)))
    tracks = [read_label_track(clip.path) if clip.path else None for clip in clips]
    if unlabelled := tracks.count(None):
        notes.append(f"{unlabelled:,} recording(s) have no .txt file of labels, and are taken to hold no words.")
    spoken = [[(_class_of(region, names), region) for region in track or ()] for track in tracks]
    with job.started() as results:
        words = np.array([outputs[-1][0] for _, outputs in results])

    present, reported, right = Counter[int](), Counter[int](), Counter[int]()
    mistakes, seconds = [], 0.0
    for clip, regions in zip(clips, spoken, strict=True):
        heard = words[clip.runs.start : clip.runs.stop]
        length = clip.seconds if len(heard) == len(clip.runs) else framing.seconds_at(len(heard) - 1)
        waiting = [(index, each) for index, each in regions if index not in detector.background and each.start < length]
        present.update(index for index, _ in waiting)
        for run in np.flatnonzero(heard >= 0).tolist():
            word, time = int(heard[run]), framing.seconds_at(run)
            reported[word] += 1
            matches = [
                (at, each) for at, each in waiting if at == word and each.start <= time <= each.end + detector.delay
            ]
            if matches:
                waiting.remove(matches[0])
                right[word] += 1
            else:
                mistakes.append(Mistake(f"{clip.name} at {time:.2f} s", NOTHING, names[word]))
        mistakes += [Mistake(f"{clip.name} at {each.start:.2f} s", names[at], NOTHING) for at, each in waiting]
        seconds += length
    hours, misses, false_alarms = seconds / 3600, present.total() - right.total(), reported.total() - right.total()
    return {
        "output_index": 0,
        "classes": tuple(ClassScore.of(name, right[at], present[at], reported[at]) for at, name in enumerate(names)),
        "mistakes": tuple(mistakes[:MOST_MISTAKES]),
        "hours": hours,
        "words": present.total(),
        "misses": misses,
        "false_alarms": false_alarms,
        "misses_per_hour": misses / hours,
        "false_alarms_per_hour": false_alarms / hours,
    }


def surest_runs(job: Job, scores: Sequence[Array]) -> list[int]:
    """A labelled clip that gives several runs is judged by the one that is surest of some word."""
    detector = job.build.program.attachments.words
    background = list(detector.background) if detector else []
    best = np.array([np.delete(each.ravel(), background).max(initial=-np.inf) for each in scores])
    return [clip.runs.start + int(best[clip.runs.start : clip.runs.stop].argmax()) for clip in job.data.clips]


def _class_of(region: Region, names: Sequence[str]) -> int:
    """A model with one score knows one word, whatever that is called."""
    known = {str(at): at for at in range(len(names))} | {name.casefold(): at for at, name in enumerate(names)}
    if len(names) > 1 and region.label.casefold() not in known:
        raise UsageError(
            f"{region.place} has the label {region.label!r}, and the model's classes are {', '.join(names)}. "
            "--labels gives their names."
        )
    return known[region.label.casefold()] if len(names) > 1 else 0
