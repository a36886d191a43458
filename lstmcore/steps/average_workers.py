"""Average a round's workers, review and validate their mean, and set the next round's start."""

import logging
import math
import shutil
from pathlib import Path

import numpy as np

from lstmcore.config.distribute import DistributeSettings
from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.runfolder import layout
from lstmcore.steps import Input, Job, Output
from lstmcore.training.candidates import validate_and_keep
from lstmcore.training.checkpoint import read_state
from lstmcore.training.history import Errors
from lstmcore.training.stage import read_inputs, round_steps, save_stage
from lstmcore.training.state import BlockMomentum, TrainerState
from lstmcore.training.trainer import Trainer

log = logging.getLogger(__name__)

# A worker's loss per code, and a round's validation CER, are out of line above
# factor x reference + margin.
OUTLIER_FACTOR, OUTLIER_MARGIN = 2.0, 0.5
SETBACK_FACTOR, SETBACK_MARGIN = 1.5, 1.0


def run(
    job: Job,
    round_index: int,
    corpus: Corpus,
    previous: Input,
    minibatches: Input,
    workers: list[Input],
    output: Output,
) -> None:
    inputs = read_inputs(corpus, previous, minibatches, job.settings, job.key)
    state = read_state(previous)
    steps = round_steps(round_index, state, inputs)
    with Workers(job.cores) as threads:
        trainer = Trainer(inputs, state, threads)
        if steps:
            still = BlockMomentum(state.main.weights, np.zeros_like(state.main.weights))
            before = state.block_momentum or still
            state.block_momentum, state.step = None, steps.stop
            _gather(trainer, [read_state(path) for path in workers])
            report = trainer.review(may_race=False)
            set_back = report.changed_weights or _validation_fell(trainer, job.checkpoints)
            if not (report.events or set_back):
                mean = state.main.weights
                state.block_momentum = next_start(before, mean, job.settings.distribute)
        save_stage(trainer, output)
    if steps:
        log.info("Round %d of %d is done.", round_index + 1, job.settings.distribute.rounds)
    for worker in workers:
        shutil.rmtree(worker.with_suffix(layout.STATE_SUFFIX), ignore_errors=True)


def next_start(
    before: BlockMomentum, mean: np.ndarray, settings: DistributeSettings
) -> BlockMomentum | None:
    """Look ahead of the workers' mean by Nesterov momentum. None starts from the mean itself."""
    if settings.method == "average":
        return None
    momentum = settings.block_momentum
    if momentum is None:
        momentum = 1 - 1 / settings.workers
    change = before.start - mean
    velocity = momentum * before.velocity + change
    start = before.start - settings.block_rate * (change + momentum * velocity)
    return BlockMomentum(start, velocity)


def _gather(trainer: Trainer, results: list[TrainerState]) -> None:
    """Make the main learner the mean of the sound workers, and count the work of all."""
    state, main = trainer.state, trainer.state.main
    state.seconds += max(result.seconds for result in results)
    for result in results:
        _add_counts(state, result)
    learners = [result.main for result in _sound(trainer, results)]
    if not learners:
        return
    main.weights = np.mean([learner.weights for learner in learners], axis=0)
    main.averaged = None
    main.moments.first = np.mean([learner.moments.first for learner in learners], axis=0)
    main.moments.second = np.mean([learner.moments.second for learner in learners], axis=0)
    main.moments.steps = max(learner.moments.steps for learner in learners)
    window = trainer.recipe.settings.error_window
    tails = [learner.window[-math.ceil(window / len(learners)) :] for learner in learners]
    main.window = np.concatenate([main.window, *tails])[-window:]


def _add_counts(state: TrainerState, result: TrainerState) -> None:
    state.main.learning_iteration += result.main.learning_iteration
    state.main.training_iteration += result.main.training_iteration
    state.main.sample_iteration += result.main.sample_iteration
    state.interval.lines += result.interval.lines
    state.interval.steps += result.interval.steps
    state.interval.overshoot += result.interval.overshoot
    state.interval.rate_share += result.interval.rate_share
    state.max_change.add(result.max_change)
    for kind, count in result.trainability.items():
        state.trainability[kind] += count
    seen = ~np.isnan(result.line_losses)
    state.line_losses[seen] = result.line_losses[seen]
    state.suspicions[seen & (result.suspicions == 0)] = 0
    state.suspicions += result.suspicions


def _sound(trainer: Trainer, results: list[TrainerState]) -> list[TrainerState]:
    """Leave out workers that had nothing to train on, and those far behind the best."""
    losses = {
        worker: Errors.over(result.main.window).loss
        for worker, result in enumerate(results)
        if len(result.main.window)
    }
    limit = OUTLIER_FACTOR * min(losses.values(), default=0) + OUTLIER_MARGIN
    for worker, loss in losses.items():
        if loss > limit:
            trainer.tell(
                "workers",
                f"Worker {worker} is left out of the mean: its loss is {loss:.3g}, "
                f"and the best worker's is {min(losses.values()):.3g}.",
            )
    return [results[worker] for worker, loss in losses.items() if loss <= limit]


def _validation_fell(trainer: Trainer, checkpoints: Path) -> bool:
    if not len(trainer.validator):
        return False
    earlier = [r.validation.cer for r in trainer.state.history.reviews if r.validation]
    cer = validate_and_keep(trainer, checkpoints).cer
    if not earlier or cer <= SETBACK_FACTOR * earlier[-1] + SETBACK_MARGIN:
        return False
    trainer.tell(
        "workers",
        f"The validation CER rose from {earlier[-1]:.2f}% to {cer:.2f}%. "
        "The next round starts from the workers' mean, without momentum.",
    )
    return True
