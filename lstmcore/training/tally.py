"""Counting what became of each line of a minibatch."""

import numpy as np

from lstmcore.training.feed import Draw, Visit
from lstmcore.training.history import error_rows
from lstmcore.training.state import TrainerState


def tally(state: TrainerState, draws: list[Draw], visits: list[Visit], window: int) -> None:
    """Advance the counters, the rolling errors and the figures of each line."""
    learner = state.learner
    rows, negatives = [], 0
    for draw, visit in zip(draws, visits, strict=True):
        state.trainability[visit.trainability] += 1
        if visit.certainty is not None:
            negatives += 1
            learner.learning_iteration += 1
            continue
        if visit.errors is None:
            learner.skips += 1
            continue
        rows.append(visit.errors._replace(skips=learner.skips) if learner.skips else visit.errors)
        learner.skips = 0
        learner.learning_iteration += visit.trainability != "perfect"
        if draw.made:
            continue
        state.line_losses[draw.line] = visit.errors.loss
        # Until the network reads well, it disagrees with good transcriptions too.
        suspicious = visit.trainability == "suspicious" and state.stage > 0
        state.suspicions[draw.line] = state.suspicions[draw.line] + 1 if suspicious else 0
    learner.window = np.concatenate([learner.window, error_rows(rows)])[-window:]
    learner.training_iteration += len(rows) + negatives
    learner.sample_iteration += len(draws)
    state.interval.lines += len(draws)
