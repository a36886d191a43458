"""Choosing between models that could be delivered, on the lines that training was given."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lstmcore.corpus.store import Corpus
from lstmcore.engine.recognition import Recognizer
from lstmcore.engine.workers import Workers
from lstmcore.evaluation.line_set import LineSet
from lstmcore.evaluation.scoring import Scored, read_and_score
from lstmcore.metrics import count_errors
from lstmcore.model.model import Model
from lstmcore.tessformat.installed import NEWEST
from lstmcore.text.wordgraph import Dictionaries

CLEAR_MARGIN = 1.64  # standard deviations: chance gives such a lead one time in twenty
TELLING_ERRORS = 20  # With fewer, the validation lines can hardly show a clear lead.
TRAINING_SAMPLE = 200


def clearly_better(new: Scored, old: Scored) -> bool:
    """Whether `new` mends more errors than it adds to the same lines, beyond chance."""
    gains = _errors(old) - _errors(new)
    return bool(gains.sum() > CLEAR_MARGIN * math.sqrt(np.abs(gains).sum()))


def _errors(scored: Scored) -> np.ndarray:
    counts = map(count_errors, scored.lines.truths, scored.texts, strict=True)
    return np.array([each.character_errors for each in counts], int)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model as it would be delivered. It reads lines only when a decision needs them."""

    model: Model
    corpus: Corpus
    workers: Workers

    def read(self, lines: LineSet) -> Scored:
        # A fixed version, so that the delivered bytes do not depend on the installed one.
        return read_and_score(Recognizer(self.model, self.workers, NEWEST), lines)

    @cached_property
    def validation(self) -> Scored:
        return self.read(LineSet.of(self.corpus, self.corpus.validation))

    @cached_property
    def training(self) -> Scored:
        """Its readings of an even sample of the training lines."""
        lines = self.corpus.train
        return self.read(LineSet.of(self.corpus, lines[:: math.ceil(len(lines) / TRAINING_SAMPLE)]))

    def changed(self, **fields: object) -> Candidate:
        return replace(self, model=replace(self.model, **fields))  # type: ignore[arg-type]

    def bare(self) -> Candidate:
        """Return the model without dictionaries, and so with whole words."""
        return self.changed(
            dictionaries=Dictionaries(), codec=self.model.codec.with_exact_printing()
        )

    def beats(self, other: Candidate) -> bool:
        """Whether this model is clearly better on the validation lines.

        Where those have too few errors to tell, they must not speak against it, and the training
        lines must show that the other model has something to learn.
        """
        if clearly_better(self.validation, other.validation):
            return True
        ours, theirs = (_errors(each.validation).sum() for each in (self, other))
        return ours <= theirs < TELLING_ERRORS and clearly_better(self.training, other.training)

    def matches(self, other: Candidate) -> bool:
        """Whether this model is as good on the validation lines and nearly so on the others."""
        no_worse = _errors(self.validation).sum() <= _errors(other.validation).sum()
        return no_worse and not clearly_better(other.training, self.training)
