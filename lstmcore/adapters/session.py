"""Training in one call, for a program that counts lines and names its own checkpoints."""

from collections.abc import Callable
from pathlib import Path

from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.model.model import Model
from lstmcore.model.notes import Notes
from lstmcore.training.checkpoint import RollingCheckpoint, read_state
from lstmcore.training.history import Report
from lstmcore.training.minibatches import choose_minibatches
from lstmcore.training.stage import advise_on_cores
from lstmcore.training.state import TrainerState
from lstmcore.training.trainer import Trainer, TrainingInputs

LINES_PLANNED_AHEAD = 100_000  # Without a budget, the plan grows by so many lines at a time.


def train_lines(
    corpus: Corpus,
    model: Model,
    notes: Notes,
    settings: Settings,
    lines: int | None,
    checkpoint: Path,
    on_review: Callable[[Trainer, Report], None],
    cores: int | None = None,
    resume_from: Path | None = None,
) -> TrainerState:
    """Train through all stages until `lines` lines were drawn in all, or the target is reached.

    The run continues from `resume_from`, else from the rolling `checkpoint` if that exists.
    Without a budget the rate does not decay, and only `train.target_error_rate` ends the run.
    """
    rolling = RollingCheckpoint(checkpoint, settings.train.checkpoint_seconds)
    state = read_state(resume_from) if resume_from else rolling.resume()
    state = state or TrainerState.initial(model.weights, len(corpus))
    if state.main.weights.shape != model.weights.shape:
        raise LstmcoreError(
            f"{resume_from or checkpoint}: this checkpoint is of another network than "
            f"{model.network}. Move it away, or write to another place."
        )
    if len(state.line_losses) != len(corpus):
        state.forget_lines(len(corpus))
    if lines is None:
        constant = settings.train.model_copy(update={"decay_share": 0.0})
        settings = settings.model_copy(update={"train": constant})
    # Without a budget, plans end at fixed horizons, so that an interruption changes none of them.
    drawn = state.history.reviews[-1].lines if state.history.reviews else 0
    horizon = max(drawn // LINES_PLANNED_AHEAD, 1) * LINES_PLANNED_AHEAD
    with Workers(cores) as workers:
        while not _target_reached(state, settings):
            minibatches = choose_minibatches(corpus, model, notes, settings, lines or horizon)
            if state.step >= len(minibatches):
                if lines:
                    break
                horizon += LINES_PLANNED_AHEAD
                continue
            advise_on_cores(minibatches, workers.cores)
            inputs = TrainingInputs(
                corpus, model, notes, minibatches, settings, key="", open_ended=lines is None
            )
            state.stop_reason = ""
            Trainer(inputs, state, workers, checkpoint.parent / "debug").train(rolling, on_review)
            if lines:
                break
    return state


def _target_reached(state: TrainerState, settings: Settings) -> bool:
    target, reviews = settings.train.target_error_rate, state.history.reviews
    return target is not None and bool(reviews) and reviews[-1].errors.bcer <= target
