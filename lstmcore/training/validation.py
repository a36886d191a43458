"""Scoring weights on validation lines, and keeping the best of them."""

import numpy as np

from lstmcore.engine.gradients import Gradients
from lstmcore.training.feed import Draw, Feed
from lstmcore.training.history import Errors, error_rows

# Reading a line costs about a third of training on it. With this many training lines for each
# line that is read, validation takes under 4% of the time.
TRAINING_LINES_PER_LINE_READ = 9
LINES_PER_CALL = 256


class Validator:
    """Reads an even sample of at most `limit` validation lines, always with the same noise."""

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
    def interval(self) -> int:
        """The training lines to leave between two validations."""
        return TRAINING_LINES_PER_LINE_READ * len(self)

    def score(self, weights: np.ndarray) -> Errors:
        lines = self._feed
        readable = [draw for draw in self._draws if draw.truth.frames]
        errors = [lines.unread(draw.truth) for draw in self._draws if not draw.truth.frames]
        for start in range(0, len(readable), LINES_PER_CALL):
            draws = readable[start : start + LINES_PER_CALL]
            _, visits = self._gradients.compute(
                weights, draws, lines.prepare, lines.observe, backward=False
            )
            for draw, visit in zip(draws, visits, strict=True):
                errors.append(visit.errors or lines.unread(draw.truth))
        return Errors.over(error_rows(errors))


def rank(score: Errors) -> tuple[float, float]:
    """Lower is better: the true CER, with ties broken by the loss."""
    return score.cer, score.loss
