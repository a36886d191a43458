"""One model over several jobs: rounds of workers and a merge, with only files between them."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lstmcore.config.distribute import DistributeSettings
from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.optim.max_change import MaxChangeStats
from lstmcore.progress import Progress
from lstmcore.training.candidates import validate_and_keep
from lstmcore.training.checkpoint import read_state
from lstmcore.training.history import Errors
from lstmcore.training.stage import advise_on_cores, open_run, rolling_checkpoint, save_stage
from lstmcore.training.state import BlockMomentum, Interval, TrainerState
from lstmcore.training.trainer import Run, Trainer

log = logging.getLogger(__name__)

# A worker's loss per code, and a round's validation CER, are out of line above
# factor x reference + margin.
OUTLIER_FACTOR, OUTLIER_MARGIN = 2.0, 0.5
SETBACK_FACTOR, SETBACK_MARGIN = 1.5, 1.0


def train_worker(
    round_index: int,
    worker: int,
    corpus: Corpus,
    previous: Path,
    minibatches: Path,
    settings: Settings,
    output: Path,
    key: str,
    state_folder: Path,
    cores: int | None = None,
) -> None:
    """Train on this worker's share of the round's minibatches, from where the last merge left."""
    run = open_run(corpus, previous, minibatches, settings, key)
    rolling = rolling_checkpoint(state_folder, run)
    shared = read_state(previous)
    steps = _round_steps(round_index, shared, run)[worker :: settings.distribute.workers]
    state = rolling.resume() or _worker_state(shared)
    sizes = np.diff(run.plan.offsets)
    description = f"Round {round_index}, worker {worker}"
    total, done = int(sizes[steps].sum()), state.interval.lines
    with Workers(cores) as workers, Progress(description, total, done=done) as progress:
        trainer = Trainer(run, state, workers)
        advise_on_cores(run.plan, workers.cores)
        with rolling.saving(trainer.save) as tick:
            for step in steps:
                if step >= state.step:
                    state.step = step
                    trainer.step()
                    progress.advance(int(sizes[step]))
                    tick()
        trainer.save(output)


def merge_round(
    round_index: int,
    corpus: Corpus,
    previous: Path,
    worker_files: Sequence[Path],
    minibatches: Path,
    settings: Settings,
    output: Path,
    key: str,
    checkpoint_folder: Path,
    cores: int | None = None,
) -> None:
    """Average the workers, review and validate their mean, and set the next round's start."""
    run = open_run(corpus, previous, minibatches, settings, key)
    state = read_state(previous)
    steps = _round_steps(round_index, state, run)
    with Workers(cores) as workers:
        trainer = Trainer(run, state, workers)
        if steps:
            still = BlockMomentum(state.main.weights, np.zeros_like(state.main.weights))
            before, state.block, state.step = state.block or still, None, steps.stop
            _gather(trainer, [read_state(path) for path in worker_files])
            report = trainer.review(may_race=False)
            set_back = report.changed_weights or _validation_fell(trainer, checkpoint_folder)
            if not (report.events or set_back):
                state.block = next_start(before, state.main.weights, settings.distribute)
        save_stage(trainer, output)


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


def _round_steps(round_index: int, state: TrainerState, run: Run) -> range:
    """Share the rest of the plan among the rounds that are left, equally among the workers."""
    workers, rounds = run.settings.distribute.workers, run.settings.distribute.rounds
    left = 0 if state.stop_reason else len(run.plan) - state.step
    count = workers * math.ceil(left / (workers * (rounds - round_index)))
    return range(state.step, state.step + min(count, left))


def _worker_state(shared: TrainerState) -> TrainerState:
    """A worker counts from zero, so that the merge can add up what all of them did."""
    state = shared.light()
    state.main = state.main.copy()
    if shared.block:
        state.main.weights = shared.block.start.copy()
    state.main.window = state.main.window[:0]
    state.main.learning_iteration = state.main.training_iteration = state.main.sample_iteration = 0
    state.seconds, state.interval, state.max_change = 0.0, Interval(), MaxChangeStats()
    state.trainability = dict.fromkeys(state.trainability, 0)
    state.forget_lines(len(state.line_losses))
    return state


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
    state.interval.warmth += result.interval.warmth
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


def _validation_fell(trainer: Trainer, checkpoint_folder: Path) -> bool:
    if not len(trainer.validator):
        return False
    earlier = [r.validation.cer for r in trainer.state.history.reviews if r.validation]
    cer = validate_and_keep(trainer, checkpoint_folder).cer
    if not earlier or cer <= SETBACK_FACTOR * earlier[-1] + SETBACK_MARGIN:
        return False
    trainer.tell(
        "workers",
        f"The validation CER rose from {earlier[-1]:.2f}% to {cer:.2f}%. "
        "The next round starts from the workers' mean, without momentum.",
    )
    return True
