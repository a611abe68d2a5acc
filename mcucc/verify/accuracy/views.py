"""An evaluation as the API gives it: the findings, as text, JSON and a web page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from mcucc.emit.templates import fill
from mcucc.util.errors import VerificationError
from mcucc.util.json_values import plain_json
from mcucc.util.tables import table
from mcucc.verify.accuracy.value import Findings

TEXT_MATRIX_CLASSES, PAGE_MATRIX_CLASSES = 20, 60
"""With more, only the commonest confusions are listed."""
TEXT_ROWS = 5
LISTED_CONFUSIONS = 20


class Table(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    first_number: int
    """The columns from this one on hold numbers."""

    def __str__(self) -> str:
        return f"{self.title}:\n{table(self.headings, self.rows, right=range(self.first_number, len(self.headings)))}"


@dataclass(frozen=True, kw_only=True)
class Evaluation(Findings):
    def require_accuracy(self, percent: float) -> None:
        what, reached = ("accuracy", self.accuracy or 0) if self.f1 is None else ("F1 score", self.f1)
        if not reached >= percent:
            raise VerificationError(f"The {what} is {reached:.6g}%, and --min-accuracy is {percent:g}%.")

    def as_json(self) -> dict[str, Any]:
        return dict(plain_json(asdict(self)))

    def as_html(self) -> str:
        """One page that needs no other file."""
        is_drawn = self.confusion is not None and len(self.classes) <= PAGE_MATRIX_CLASSES
        tables = [_classes(self), *([] if is_drawn else [_confusions(self)]), _mistakes(self, None)]
        return fill(
            "evaluation.html",
            found=self,
            summary=list(_summary(self)),
            is_drawn=is_drawn,
            layers=_layers(self, None),
            tables=[each for each in tables if each.rows],
        )

    def __str__(self) -> str:
        confusion = _matrix(self) if len(self.classes) <= TEXT_MATRIX_CLASSES else _confusions(self)
        tables = [_classes(self), confusion, _mistakes(self, TEXT_ROWS), _layers(self, TEXT_ROWS)]
        summary = "\n".join(f"{heading}: {sentence}" for heading, sentence in _summary(self))
        return "\n\n".join([*(str(each) for each in tables if each.rows), summary])


def _summary(found: Findings) -> Iterator[tuple[str, str]]:
    yield "Model", f"{found.model} on {found.place}, over {found.samples:,} samples"
    if found.confusion is not None:
        yield "Accuracy", f"{_share(found.accuracy)} ({found.confusion.trace():,} of {found.confusion.sum():,})"
    if found.f1 is not None:
        precision, recall = (_share(each) or "none" for each in (found.precision, found.recall))
        yield "F1 score", f"{_share(found.f1)} (precision {precision}, recall {recall})"
    if found.hours is not None:
        yield "Sound", f"{3600 * found.hours:,.1f} seconds"
        yield "Misses", f"{found.misses:,} of {found.words:,} words ({found.misses_per_hour:,.2f} an hour)"
        yield "False alarms", f"{found.false_alarms:,} ({found.false_alarms_per_hour:,.2f} an hour)"
    if found.mean_error is not None:
        yield "Error", f"{found.mean_error:.4g} on average, and {found.max_error:.4g} at most"
    if found.against_accuracy is not None:
        yield f"Accuracy of {found.against}", _share(found.against_accuracy)
    if found.against_f1 is not None:
        yield f"F1 score of {found.against}", _share(found.against_f1)
    if found.against_mean_error is not None:
        yield f"Error of {found.against}", f"{found.against_mean_error:.4g} on average"
    if found.agreement is not None:
        yield f"Agreement with {found.against}", _share(found.agreement)
    if found.snr_db is not None:
        yield f"Signal-to-noise ratio against {found.against}", _decibels(found.snr_db)


def _classes(found: Findings) -> Table:
    present = (each for each in found.classes if each.samples or each.precision is not None)
    rows = [(each.name, f"{each.samples:,}", _share(each.precision), _share(each.recall)) for each in present]
    return Table("Classes", ("Class", "Samples" if found.f1 is None else "Objects", "Precision", "Recall"), [*rows], 1)


def _matrix(found: Findings) -> Table:
    names = [each.name for each in found.classes]
    counts = [] if found.confusion is None else found.confusion.tolist()
    rows = [(name, *(str(count or ".") for count in row)) for name, row in zip(names, counts, strict=False)]
    return Table("Confusion, with a row for each true class", ("", *(name[:8] for name in names)), rows, 1)


def _confusions(found: Findings) -> Table:
    names, rows = [each.name for each in found.classes], []
    if found.confusion is not None:
        wrong = found.confusion - np.diag(found.confusion.diagonal())
        cells = sorted(np.argwhere(wrong).tolist(), key=lambda cell: -wrong[*cell])[:LISTED_CONFUSIONS]
        rows = [(names[true], names[given], f"{wrong[true, given]:,}") for true, given in cells]
    return Table("The commonest confusions", ("True class", "Predicted", "Samples"), [*rows], 2)


def _mistakes(found: Findings, most: int | None) -> Table:
    rows = [(each.sample, each.expected, each.predicted) for each in found.mistakes[:most]]
    return Table("The first mistakes", ("Sample", "True class", "Predicted"), [*rows], 3)


def _layers(found: Findings, most: int | None) -> Table:
    losing = [each for each in found.layers if each.added_noise > 0][:most]
    rows = [(each.operator, _decibels(each.input_snr_db), _decibels(each.snr_db)) for each in losing]
    return Table("Where most is lost", ("Operator", "SNR before", "SNR after"), [*rows], 1)


def _share(percent: float | None) -> str:
    return "" if percent is None else f"{percent:.2f}%"


def _decibels(value: float | None) -> str:
    return "exact" if value is None or value > 200 else f"{value:.1f} dB"
