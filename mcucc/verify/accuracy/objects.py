"""Scores a detector, by matching what it finds with the objects that are there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcucc.ir import Array
from mcucc.sensors.detections import Detection
from mcucc.verify.accuracy.value import MOST_MISTAKES, ClassScore, Mistake

LEAST_OVERLAP = 0.5
NOTHING = "(nothing)"


class Tally:
    """Counts over any number of samples."""

    def __init__(self, names: Sequence[str], *, by_centres: bool) -> None:
        """`by_centres`: a detection matches an object whose box holds its centre, whatever their sizes."""
        self._names, self._by_centres = names, by_centres
        self._right, self._found, self._present = np.zeros((3, len(names)), int)
        self._mistakes: list[Mistake] = []

    def add(self, sample: str, detections: Sequence[Detection], objects: Array) -> None:
        """The best detection comes first. `objects` has rows of class, left, top, width and height."""
        classes, is_open = objects[:, 0].astype(int), np.ones(len(objects), bool)
        np.add.at(self._present, classes, 1)
        for each in detections:
            self._found[each.class_index] += 1
            fits = self._fits(np.array(each.box), objects[:, 1:]) * (is_open & (classes == each.class_index))
            if fits.any():
                is_open[fits.argmax()] = False
                self._right[each.class_index] += 1
            else:
                self._mistakes.append(Mistake(sample, NOTHING, self._names[each.class_index]))
        self._mistakes += (Mistake(sample, self._names[at], NOTHING) for at in classes[is_open])
        del self._mistakes[MOST_MISTAKES:]

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall, in percent."""
        total = int(self._found.sum() + self._present.sum())
        return 200 * int(self._right.sum()) / total if total else 100.0

    def findings(self) -> dict[str, Any]:
        counts = zip(self._names, self._right.tolist(), self._present.tolist(), self._found.tolist(), strict=True)
        overall = ClassScore.of("", *(int(each.sum()) for each in (self._right, self._present, self._found)))
        return {
            "f1": self.f1,
            "precision": overall.precision,
            "recall": overall.recall,
            "classes": tuple(ClassScore.of(*each) for each in counts),
            "mistakes": tuple(self._mistakes),
        }

    def _fits(self, box: Array, others: Array) -> Array:
        """For each of the others: 0 if it does not match, and else more the better it does."""
        starts, stops = others[:, :2], others[:, :2] + others[:, 2:]
        shared = np.clip(np.minimum(box[:2] + box[2:], stops) - np.maximum(box[:2], starts), 0, None).prod(axis=1)
        overlap = shared / np.maximum(box[2:].prod() + others[:, 2:].prod(axis=1) - shared, 1e-9)
        centre = box[:2] + box[2:] / 2
        holds_centre = ((starts <= centre) & (centre <= stops)).all(axis=1)
        return np.asarray((1 + overlap) * (holds_centre if self._by_centres else overlap >= LEAST_OVERLAP))
