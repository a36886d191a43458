"""Train one stage, continuing from its rolling checkpoint if that has the same key."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from lstmcore.corpus.faults import counted
from lstmcore.corpus.store import Corpus
from lstmcore.documents import read_document
from lstmcore.engine.workers import Workers
from lstmcore.files import write_atomically
from lstmcore.progress import Progress, log_detail
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output
from lstmcore.training.candidates import validate_and_keep
from lstmcore.training.checkpoint import has_trainer, read_state
from lstmcore.training.history import Report
from lstmcore.training.mixing import Drafts
from lstmcore.training.stage import advise_on_cores, read_inputs, rolling_checkpoint, save_stage
from lstmcore.training.state import TrainerState
from lstmcore.training.trainer import Trainer, TrainingInputs

log = logging.getLogger(__name__)

MAX_VALIDATIONS = 25  # Each may also write a named checkpoint.


def run(
    job: Job,
    stage: int,
    corpus: Corpus,
    previous: Input,
    minibatches: Input,
    output: Output,
    untranscribed: Input | None = None,
    drafts: Input | None = None,
) -> None:
    inputs = partial(read_inputs, corpus, previous, minibatches, job.settings, job.key)
    if not (untranscribed and drafts):
        _train(job, stage, inputs(), previous, output)
        return
    with Corpus(untranscribed, cache_mb=job.settings.data.cache_mb) as lines:
        if not len(lines):  # The jobs were planned before it was known that no line is left over.
            write_atomically(output, previous.read_bytes())
            return
        drafted = read_document(drafts)
        texts = dict(zip(drafted["lines"], drafted["texts"], strict=True))
        _train(job, stage, replace(inputs(), drafts=Drafts(lines, texts)), previous, output)


def _train(job: Job, stage: int, inputs: TrainingInputs, previous: Path, output: Path) -> None:
    rolling = rolling_checkpoint(output, inputs)
    resumed = rolling.resume()
    state = resumed or state_after(previous, inputs)
    with Workers(job.cores) as workers:
        trainer = Trainer(inputs, state, workers, job.destination / layout.DEBUG)
        if stage == 0 and not resumed:
            _announce(trainer)
            advise_on_cores(inputs.minibatches, workers.cores)
        with Progress("Training", trainer.recipe.lines, done=trainer.lines_drawn) as progress:
            if resumed:
                log.info("Continuing where it stopped, at %.0f%%.", 100 * progress.share)

            def on_review(trainer: Trainer, report: Report) -> None:
                if _validation_is_due(trainer) and not report.changed_weights:
                    validate_and_keep(trainer, job.checkpoints)
                _tell_length(trainer, planned=progress.total)
                progress.total = trainer.recipe.lines
                errors = f"{min(report.review.errors.cer, 100):.1f}% errors while learning"
                progress.advance(trainer.lines_drawn - progress.done, errors)

            trainer.train(rolling, on_review, last_stage=stage)
        save_stage(trainer, output)


def state_after(previous: Path, inputs: TrainingInputs) -> TrainerState:
    """Return the state that a stage left, or the initial one for start.h5."""
    if has_trainer(previous):
        return read_state(previous)
    return TrainerState.initial(inputs.model.weights, len(inputs.corpus))


def _announce(trainer: Trainer) -> None:
    recipe, minibatches = trainer.recipe, trainer.inputs.minibatches
    epochs = recipe.own_lines / minibatches.lines_per_epoch
    epochs = round(epochs, 2 if epochs < 1 else 1)
    log.info(
        "Learning from %s, in %g %s over them%s.",
        counted(minibatches.lines_per_epoch, "line"),
        epochs,
        "pass" if epochs == 1 else "passes",
        "" if trainer.inputs.notes.fine_tuning else ", without a start model",
    )
    log_detail(
        f"Training {trainer.inputs.model.network} for {epochs:g} epochs (train.epochs), with "
        f"{recipe.method.name} at a rate of {recipe.learning_rate:.3g} (train.learning_rate)."
    )


def _tell_length(trainer: Trainer, planned: int) -> None:
    """Explain why the bar goes back, or ends before it is full."""
    if trainer.recipe.lines > planned:
        if trainer.state.history.count("extension") == 1:
            log.info("The model is still improving, so training goes on for longer.")
    elif trainer.state.stop_reason and trainer.lines_drawn < planned:
        log.info("Training ends early: it has reached train.target_error_rate.")


def _validation_is_due(trainer: Trainer) -> bool:
    if not len(trainer.validator) or trainer.state.measured is not None:
        return False
    validated = (review.lines for review in trainer.state.history.reviews if review.validation)
    interval = max(trainer.validator.interval, trainer.recipe.lines // MAX_VALIDATIONS)
    waited = trainer.lines_drawn - max(validated, default=0)
    # A quick run improves until its last step, so no earlier weights would be chosen.
    short = trainer.recipe.settings.quick and trainer.recipe.settings.epochs is None
    return bool(trainer.state.stop_reason) or (waited >= interval and not short)
