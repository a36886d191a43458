"""Scoring weights on validation lines, and keeping the best of them."""

from collections.abc import Iterator

import numpy as np

from lstmcore.engine.gradients import Gradients
from lstmcore.tessformat.installed import NEWEST, invert_threshold
from lstmcore.training.feed import Draw, Feed, Visit
from lstmcore.training.history import Errors, LineErrors, error_rows

# Reading a line costs about half of training on it. With this many training lines for each
# line that is read, validation takes under 4% of the time.
TRAINING_LINES_PER_LINE_READ = 14
LINES_PER_CALL = 256


class Validator:
    """Reads an even sample of at most `limit` validation lines, always with the same noise.

    A line with light ink counts as unread unless Tesseract would turn it round.
    """

    def __init__(self, lines: Feed, gradients: Gradients, limit: int) -> None:
        self._feed, self._gradients = lines, gradients
        everything = lines.corpus.validation
        count = min(limit, len(everything))
        chosen = everything[np.arange(count) * len(everything) // max(count, 1)].tolist()
        draws = (Draw(line, lines.truth(line), seed=place) for place, line in enumerate(chosen))
        self._draws = sorted(draws, key=lambda draw: draw.truth.width)

    def __len__(self) -> int:
        return len(self._draws)

    @property
    def characters(self) -> int:
        return sum(len(draw.truth.text) for draw in self._draws)

    @property
    def interval(self) -> int:
        """The training lines to leave between two validations."""
        return TRAINING_LINES_PER_LINE_READ * len(self)

    def score(self, weights: np.ndarray) -> Errors:
        lines = self._feed
        readable = [draw for draw in self._draws if draw.truth.frames]
        errors = [lines.unread(draw.truth) for draw in self._draws if not draw.truth.frames]
        for start in range(0, len(readable), LINES_PER_CALL):
            errors += self._errors(weights, readable[start : start + LINES_PER_CALL])
        return Errors.over(error_rows(errors))

    def _errors(self, weights: np.ndarray, draws: list[Draw]) -> Iterator[LineErrors]:
        lines, visits = self._feed, self._visit(weights, draws)
        light = [draw for draw in draws if lines.polarities.is_light(draw.line)]
        as_supplied = self._visit(weights, [draw._replace(negative_chance=0.0) for draw in light])
        misread = {
            draw.line
            for draw, visit in zip(light, as_supplied, strict=True)
            if (visit.certainty or 0) >= invert_threshold(NEWEST)
        }
        for draw, visit in zip(draws, visits, strict=True):
            errors = None if draw.line in misread else visit.errors
            yield errors or lines.unread(draw.truth)

    def _visit(self, weights: np.ndarray, draws: list[Draw]) -> list[Visit]:
        if not draws:
            return []
        prepare, observe = self._feed.prepare, self._feed.observe
        return self._gradients.compute(weights, draws, prepare, observe, backward=False)[1]


def rank(score: Errors) -> tuple[float, float]:
    """Lower is better: the true CER, with ties broken by the loss."""
    return score.cer, score.loss
