"""The trainer's state: one value from which a run continues to the same bits."""

from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from lstmcore.optim.max_change import MaxChangeStats
from lstmcore.optim.optimiser import Moments
from lstmcore.training.history import Errors, History, Records, error_rows

TRAINABILITY = ("trainable", "perfect", "suspicious", "unencodable", "too_narrow")


@dataclass
class Learner:
    """All that a rollback rewinds.

    `rate_factors` lower the rate of the matrices they name. `window` holds the errors of the last
    lines. The iterations count lines: those with an output error of 0.5 or more (learning), the
    usable ones (training) and all that were drawn (sample).
    """

    weights: np.ndarray
    moments: Moments
    rate_factors: dict[str, float] = field(default_factory=dict)
    window: np.ndarray = field(default_factory=error_rows)
    learning_iteration: int = 0
    training_iteration: int = 0
    sample_iteration: int = 0
    skips: int = 0  # Unusable lines since the last usable one.
    averaged: np.ndarray | None = None  # The weights' moving mean, in a run that needs it.

    def copy(self) -> Learner:
        return deepcopy(self)

    def slow_down(self, names: list[str], factor: float) -> None:
        for name in names:
            self.rate_factors[name] = factor * self.rate_factors.get(name, 1.0)


@dataclass
class Interval:
    """Sums over the steps since the last review."""

    lines: int = 0
    steps: int = 0
    overshoot: float = 0.0
    rate_share: float = 0.0


@dataclass
class Candidate:
    """Weights that did well on the validation lines."""

    lines: int
    score: Errors
    weights: np.ndarray

    @property
    def name(self) -> str:
        return f"best_{self.score.cer:.3f}_{self.lines}"


@dataclass
class BlockMomentum:
    """Between rounds of workers: where they start, and the momentum of the rounds so far."""

    start: np.ndarray
    velocity: np.ndarray


@dataclass
class TrainerState:
    """`step` is the next minibatch of the plan; whoever trains on it, it is never drawn again.

    `best` is the learner to go back to, at first the initial one. While there is a `subtrainer`,
    it trains and `main` waits. For each corpus line, `line_losses` has the loss at its last visit
    (NaN if none) and `suspicions` the number of its last visits in a row that were suspicious.
    `measured` are the averaged weights from just before the validation lines joined the training.
    """

    main: Learner
    best: Learner | None
    line_losses: np.ndarray
    suspicions: np.ndarray
    subtrainer: Learner | None = None
    step: int = 0
    stage: int = 0
    seconds: float = 0.0
    stop_reason: str = ""
    interval: Interval = field(default_factory=Interval)
    history: History = field(default_factory=History)
    trainability: dict[str, int] = field(default_factory=lambda: dict.fromkeys(TRAINABILITY, 0))
    max_change: MaxChangeStats = field(default_factory=MaxChangeStats)
    candidates: list[Candidate] = field(default_factory=list)
    block_momentum: BlockMomentum | None = None
    measured: np.ndarray | None = None

    @classmethod
    def initial(cls, weights: np.ndarray, corpus_lines: int) -> TrainerState:
        learner = Learner(weights.copy(), Moments.zeros(len(weights)))
        state = cls(learner, learner.copy(), np.empty(0), np.empty(0))
        state.forget_lines(corpus_lines)
        return state

    @property
    def learner(self) -> Learner:
        """The learner that is training."""
        return self.subtrainer or self.main

    @property
    def records(self) -> Records:
        return self.history.records

    def forget_lines(self, corpus_lines: int) -> None:
        """Start the figures of each line afresh, for a corpus of this size."""
        self.line_losses = np.full(corpus_lines, np.nan, np.float32)
        self.suspicions = np.zeros(corpus_lines, np.int32)

    def light(self) -> TrainerState:
        """Return a view with only the learner that is training."""
        return replace(
            self, main=self.learner, best=None, subtrainer=None, candidates=[], block_momentum=None
        )
