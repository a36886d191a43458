"""What a run remembers of itself: error rates, reviews, events and records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

EventKind = Literal[
    "transition",
    "rollback",
    "restart",
    "subtrainer_start",
    "subtrainer_win",
    "subtrainer_loss",
    "rates",
    "workers",
    "extension",
    "finishing",
    "stop",
]

STARTED_ERROR = 75.0  # Below this BCER a run has started to learn.
NOTABLE_SHARE = 31 / 32  # A best is notable below this share of the last notable one.
GRAPH_INTERVAL = 1000  # Learning iterations after a best before a worst is recorded.
IMPROVEMENT_POINTS = 2.0


class LineErrors(NamedTuple):
    """One line's errors, as fractions and counts. `skips` are the unusable lines just before it."""

    loss: float
    codes: int
    rms: float
    delta: float
    bcer: float
    bwer: float
    character_errors: int
    characters: int
    word_errors: int
    words: int
    skips: int = 0


def error_rows(lines: Sequence[LineErrors] = ()) -> np.ndarray:
    """Stack lines into an array with one column for each field."""
    return np.array(lines, np.float64).reshape(-1, len(LineErrors._fields))


@dataclass(frozen=True)
class Errors:
    """Rates over some lines, in percent, and the loss per code of the truth."""

    loss: float
    rms: float
    delta: float
    bcer: float
    bwer: float
    cer: float
    wer: float
    skip_ratio: float

    @classmethod
    def over(cls, rows: np.ndarray) -> Errors:
        """Average `error_rows`. Tesseract's rates weigh lines equally, the true ones by length."""
        if not len(rows):
            return cls(0.0, 100.0, 100.0, 100.0, 100.0, 100.0, 100.0, 100.0)
        total = LineErrors(*rows.sum(axis=0).tolist())
        return cls(
            loss=total.loss / max(total.codes, 1),
            rms=100 * total.rms / len(rows),
            delta=100 * total.delta / len(rows),
            bcer=100 * total.bcer / len(rows),
            bwer=100 * total.bwer / len(rows),
            cer=100 * total.character_errors / max(total.characters, 1),
            wer=100 * total.word_errors / max(total.words, 1),
            skip_ratio=100 * total.skips / len(rows),
        )


@dataclass(frozen=True)
class Review:
    """One point of the curve. `lines` counts all lines drawn, so a rollback does not lower it.

    `errors` cover the rolling window and `recent_error` is the BCER since the review before.
    `overshoot` is how many times larger those steps would have been without max-change, and
    `rate_share` their mean share of the peak rate.
    """

    lines: int
    seconds: float
    stage: int
    subtrainer: bool
    learning_iteration: int
    training_iteration: int
    sample_iteration: int
    rate: float
    errors: Errors
    recent_error: float
    overshoot: float
    rate_share: float
    best: bool = False
    validation: Errors | None = None

    @property
    def iterations(self) -> str:
        return f"{self.learning_iteration}/{self.training_iteration}/{self.sample_iteration}"

    @property
    def line(self) -> str:
        """The line that lstmtraining prints, and that tesstrain's plots parse."""
        errors = self.errors
        return (
            f"At iteration {self.iterations}, mean rms={errors.rms:.3f}%, "
            f"delta={errors.delta:.3f}%, BCER train={errors.bcer:.3f}%, "
            f"BWER train={errors.bwer:.3f}%, skip ratio={errors.skip_ratio:.3f}%,"
        )


@dataclass(frozen=True)
class Event:
    """Something the trainer did, as it was told to the user."""

    lines: int
    kind: EventKind
    message: str


@dataclass
class Records:
    """The best training BCER, the worst since, and their learning iterations."""

    best_error: float = 100.0
    best_iteration: int = 0
    worst_error: float = 0.0
    worst_iteration: int = 0
    improvement_steps: int = 0
    notable_error: float = STARTED_ERROR


@dataclass(frozen=True)
class Report:
    """The outcome of a review, for whoever drives the trainer."""

    review: Review
    new_worst: bool = False
    notable: bool = False
    improvement: str = ""
    events: tuple[Event, ...] = ()

    @property
    def changed_weights(self) -> bool:
        """Whether the current weights are no longer the ones that were reviewed."""
        swaps = "rollback", "restart", "subtrainer_start", "subtrainer_loss"
        return any(event.kind in swaps for event in self.events)

    @property
    def new_best(self) -> bool:
        return self.review.best

    @property
    def line(self) -> str:
        return self.review.line


@dataclass
class History:
    """All reviews and events so far, those of abandoned attempts included."""

    reviews: list[Review] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    records: Records = field(default_factory=Records)

    def count(self, kind: EventKind) -> int:
        return sum(event.kind == kind for event in self.events)

    def add(self, review: Review) -> Report:
        """Append a review and keep the records."""
        self.reviews.append(review)
        records, error, iteration = self.records, review.errors.bcer, review.learning_iteration
        if review.best:
            records.best_error = records.worst_error = error
            records.best_iteration = records.worst_iteration = iteration
            notable = error < NOTABLE_SHARE * records.notable_error
            if notable:
                records.notable_error = error
            return Report(review, notable=notable, improvement=self._improvement())
        if error > records.worst_error and iteration >= records.best_iteration + GRAPH_INTERVAL:
            records.worst_error, records.worst_iteration = error, iteration
            return Report(review, new_worst=True)
        return Report(review)

    def _improvement(self) -> str:
        """Measure how long the best took to gain its last two points."""
        records = self.records
        error, iteration = 100.0, 0
        for review in self.reviews:
            if review.best and review.errors.bcer >= records.best_error + IMPROVEMENT_POINTS:
                error, iteration = review.errors.bcer, review.learning_iteration
        records.improvement_steps = records.best_iteration - iteration
        return (
            f"2 Percent improvement time={records.improvement_steps}, "
            f"best error was {round(error, 3):g} @ {iteration}"
        )
