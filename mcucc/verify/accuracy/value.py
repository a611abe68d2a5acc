"""What an evaluation finds. Its JSON form has the same names, and shares are in percent."""

from __future__ import annotations

from dataclasses import dataclass

from mcucc.ir import Array

MOST_MISTAKES = 100


@dataclass(frozen=True)
class ClassScore:
    name: str
    samples: int
    precision: float | None
    """Of the samples that the model put in this class, the share that belong there. None if there are none."""
    recall: float | None
    """Of the samples that belong in this class, the share that the model put there."""

    @staticmethod
    def of(name: str, right: int, true: int, given: int) -> ClassScore:
        return ClassScore(name, true, 100 * right / given if given else None, 100 * right / true if true else None)


@dataclass(frozen=True)
class Mistake:
    sample: str
    expected: str
    predicted: str


@dataclass(frozen=True)
class LayerLoss:
    """An operator whose output both models have, and how near this model's values are to the other's there."""

    operator: str
    tensor: str
    snr_db: float
    input_snr_db: float | None
    """The worst among the nearest earlier tensors that both have. None if those are equal, or there are none."""
    added_noise: float
    """By how much the ratio of noise to signal, as powers, has grown since those."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What does not apply is None or empty."""

    model: str
    place: str
    samples: int
    output_index: int
    notes: tuple[str, ...] = ()

    accuracy: float | None = None
    confusion: Array | None = None
    """Counts, with a row for each true class and a column for each predicted one."""
    classes: tuple[ClassScore, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    """The first few."""

    f1: float | None = None
    """Of a detector, like the next two. Its classes count objects, and not samples."""
    precision: float | None = None
    recall: float | None = None

    hours: float | None = None
    """Of long recordings, like the next five. Their classes count words, and not samples."""
    words: int | None = None
    misses: int | None = None
    false_alarms: int | None = None
    misses_per_hour: float | None = None
    false_alarms_per_hour: float | None = None

    mean_error: float | None = None
    """Of a regression, as absolute differences in real values."""
    max_error: float | None = None

    against: str | None = None
    against_accuracy: float | None = None
    against_f1: float | None = None
    against_mean_error: float | None = None
    agreement: float | None = None
    """The share of samples that both models put in the same class, or one detector's F1 score against the other."""
    snr_db: float | None = None
    """The power of the other model's output, over that of the difference."""
    layers: tuple[LayerLoss, ...] = ()
    """Those that lose most come first."""
