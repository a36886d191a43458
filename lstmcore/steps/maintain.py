"""Choose the last weights, unless a kept checkpoint or a mean of some clearly beats them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lstmcore.corpus.store import Corpus
from lstmcore.engine.gradients import Gradients
from lstmcore.engine.workers import Workers
from lstmcore.model.store import load_stored, model_file, read_notes, write_model
from lstmcore.model.trained_lines import with_lines
from lstmcore.progress import log_detail
from lstmcore.steps import Input, Job, Output
from lstmcore.training.candidates import prune
from lstmcore.training.checkpoint import read_state
from lstmcore.training.feed import Feed
from lstmcore.training.history import STARTED_ERROR, Errors
from lstmcore.training.state import TrainerState
from lstmcore.training.validation import Validator, rank

SET_ASIDE = "the weights from before the held-out lines joined"
CLEAR_MARGIN = 2.0  # standard deviations
MAX_LINES_READ = 2000
# Checkpoints are worth averaging up to a CER of factor x the best + margin.
CLOSE_FACTOR, CLOSE_MARGIN = 2.0, 0.2


class Choice(NamedTuple):
    name: str
    score: Errors
    weights: np.ndarray

    def summary(self) -> dict[str, Any]:
        score = self.score
        return {"name": self.name, "cer": score.cer, "wer": score.wer, "loss": score.loss}


def run(job: Job, corpus: Corpus, previous: Input, output: Output) -> None:
    settings = job.settings
    model, notes, state = load_stored(previous), read_notes(previous), read_state(previous)
    with Workers(job.cores) as workers:
        engine = Gradients(model.network, model.codec.blank, workers, settings.optimization)
        limit = max(MAX_LINES_READ, settings.train.validation_lines)
        validator = Validator(Feed(corpus, model, settings.data.invert), engine, limit)
        rescore = len(validator) > settings.train.validation_lines
        known = None if rescore else _only_score(state)
        score = known or validator.score(state.main.weights)
        last = Choice("the last weights", score, state.main.weights)
        if state.measured is None:
            rivals = list(_rivals(state, validator, rescore))
        else:
            rivals = [Choice(SET_ASIDE, validator.score(state.measured), state.measured)]
    best = min(rivals, key=lambda choice: rank(choice.score), default=last)
    chosen = best if _clearly_beats(best.score, last.score, validator.characters) else last
    _tell(chosen, state)
    # Once the validation lines have been trained on, only the model that was set aside has a score.
    scored = [last, *rivals] if state.measured is None else rivals
    notes.history["selection"] = (chosen if state.measured is None else best).summary() | {
        "chosen": chosen.name,
        "lines": len(validator),
        "candidates": [choice.summary() for choice in scored],
    }
    delivered = replace(model, weights=chosen.weights)
    if is_finished := state.measured is not None and chosen is last:
        memory = with_lines(model.trained_lines, corpus.digests(corpus.validation))
        delivered = replace(delivered, trained_lines=memory)
    with model_file(output, delivered, job.key, notes) as file:
        file["line_losses"] = state.line_losses
        if is_finished:
            write_model(file.create_group("measured"), replace(model, weights=best.weights))
    prune(job.checkpoints, state.candidates)


def _only_score(state: TrainerState) -> Errors | None:
    """If the last weights are the only ones that were kept, training has just scored them."""
    if state.measured is None and len(state.candidates) == 1:
        (only,) = state.candidates
        return only.score if np.array_equal(only.weights, state.main.weights) else None
    return None


def _clearly_beats(rival: Errors, last: Errors, characters: int) -> bool:
    """The rival was picked as the best of many on the same lines, so it must win by a margin."""
    theirs, ours = (score.cer * characters / 100 for score in (rival, last))
    return ours - theirs > CLEAR_MARGIN * math.sqrt(ours + theirs) and rival.loss < last.loss


def _rivals(state: TrainerState, validator: Validator, rescore: bool) -> Iterator[Choice]:
    """Yield the kept checkpoints, then the means of the best 2, 4, 8, ... of the close ones."""
    kept = [
        Choice(each.name, validator.score(each.weights) if rescore else each.score, each.weights)
        for each in state.candidates
    ]
    kept.sort(key=lambda choice: rank(choice.score))
    yield from kept
    limit = CLOSE_FACTOR * kept[0].score.cer + CLOSE_MARGIN if kept else 0
    close = sum(choice.score.cer <= limit for choice in kept)
    for count in range(2, close + 1):
        if count.bit_count() == 1 or count == close:
            mean = np.mean([choice.weights for choice in kept[:count]], axis=0)
            yield Choice(f"mean of the best {count}", validator.score(mean), mean)


def _tell(chosen: Choice, state: TrainerState) -> None:
    for line in state.max_change.log_lines():
        log_detail(line)
    log_detail(f"Chose {chosen.name}.")
    if state.records.best_error >= STARTED_ERROR:
        error = state.records.best_error
        log_detail(f"The network has not learnt to read: its best training BCER is {error:.0f}%.")
