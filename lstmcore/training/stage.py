"""The train step: one stage of a run, from the file of the stage before to its own."""

import logging
import math
from pathlib import Path

from lstmcore.batching.plan import MinibatchPlan, load_plan
from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.model.store import load_stored, read_notes
from lstmcore.progress import Progress
from lstmcore.training.candidates import validate_and_keep
from lstmcore.training.checkpoint import RollingCheckpoint, has_trainer, read_state
from lstmcore.training.history import Report
from lstmcore.training.state import TrainerState
from lstmcore.training.summary import describe_run
from lstmcore.training.trainer import Run, Trainer

log = logging.getLogger(__name__)

MAX_VALIDATIONS = 25  # Each may also write a named checkpoint.
LARGEST_ADVISED_MINIBATCH = 64  # the largest whose accuracy has been measured


def train_stage(
    stage: int,
    corpus: Corpus,
    previous: Path,
    minibatches: Path,
    settings: Settings,
    output: Path,
    key: str,
    state_folder: Path,
    checkpoint_folder: Path,
    cores: int | None = None,
) -> None:
    """Train until the stage ends, continuing an interrupted attempt that had the same key."""
    run = open_run(corpus, previous, minibatches, settings, key)
    rolling = rolling_checkpoint(state_folder, run)
    state = rolling.resume() or state_after(previous, run)
    with Workers(cores) as workers:
        trainer = Trainer(run, state, workers, checkpoint_folder.parent / "debug")
        if stage == 0:
            _announce(trainer)
            advise_on_cores(run.plan, workers.cores)
        with Progress("Training", trainer.recipe.lines, done=trainer.lines_drawn) as progress:

            def on_review(trainer: Trainer, report: Report) -> None:
                figures = {"CER": report.review.errors.cer}
                if _validation_is_due(trainer) and not report.changed_weights:
                    figures["validation"] = validate_and_keep(trainer, checkpoint_folder).cer
                progress.advance(trainer.lines_drawn - progress.done, **figures)

            trainer.train(rolling, on_review, last_stage=stage)
        save_stage(trainer, output)


def open_run(
    corpus: Corpus, previous: Path, minibatches: Path, settings: Settings, key: str
) -> Run:
    model, notes = load_stored(previous), read_notes(previous)
    notes.pop("history", None)
    return Run(corpus, model, notes, load_plan(minibatches), settings, key)


def rolling_checkpoint(state_folder: Path, run: Run) -> RollingCheckpoint:
    seconds = run.settings.train.checkpoint_seconds
    return RollingCheckpoint(state_folder / "last.h5", seconds, run.key)


def state_after(previous: Path, run: Run) -> TrainerState:
    """Return the state that a stage left, or the initial one for start.h5."""
    if has_trainer(previous):
        return read_state(previous)
    return TrainerState.initial(run.model.weights, len(run.corpus))


def save_stage(trainer: Trainer, output: Path) -> None:
    """Write the full state, with the history so far in its notes."""
    trainer.save(output, full=True, notes={"history": describe_run(trainer)})


def advise_on_cores(plan: MinibatchPlan, cores: int) -> None:
    """The minibatch never depends on the machine, so say which one would suit it."""
    busy = math.ceil(plan.full_size / plan.lines_per_task)
    suited = min(cores * plan.lines_per_task, LARGEST_ADVISED_MINIBATCH)
    if suited > plan.full_size and cores > busy:
        log.warning(
            "Minibatches of %d lines keep %d of %d cores busy. To use %d, "
            "set merge.minibatch_size=1:%d.",
            *(plan.full_size, busy, cores, math.ceil(suited / plan.lines_per_task), suited),
        )


def _announce(trainer: Trainer) -> None:
    recipe, plan = trainer.recipe, trainer.run.plan
    log.info(
        "Training %s for %g epochs of %s lines (train.epochs), with %s at a rate of %.3g "
        "(train.learning_rate).",
        trainer.run.model.network,
        round(recipe.lines / plan.lines_per_epoch, 2),
        f"{plan.lines_per_epoch:,}",
        recipe.method.name,
        recipe.learning_rate,
    )


def _validation_is_due(trainer: Trainer) -> bool:
    if not len(trainer.validator):
        return False
    validated = (review.lines for review in trainer.state.history.reviews if review.validation)
    interval = max(trainer.validator.interval, trainer.recipe.lines // MAX_VALIDATIONS)
    waited = trainer.lines_drawn - max(validated, default=0)
    return bool(trainer.state.stop_reason) or waited >= interval
