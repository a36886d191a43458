"""What the training steps share: reading their inputs, and writing their state."""

import logging
import math
from pathlib import Path

from lstmcore.batching.minibatches import Minibatches, load_minibatches
from lstmcore.config.settings import Settings
from lstmcore.corpus.store import Corpus
from lstmcore.model.store import load_stored, read_notes
from lstmcore.runfolder.layout import STATE_SUFFIX
from lstmcore.training.checkpoint import RollingCheckpoint
from lstmcore.training.state import TrainerState
from lstmcore.training.summary import describe_run
from lstmcore.training.trainer import Trainer, TrainingInputs

log = logging.getLogger(__name__)

LARGEST_ADVISED_MINIBATCH = 64  # the largest whose accuracy has been measured


def read_inputs(
    corpus: Corpus, previous: Path, minibatches: Path, settings: Settings, key: str
) -> TrainingInputs:
    model, notes = load_stored(previous), read_notes(previous)
    return TrainingInputs(corpus, model, notes, load_minibatches(minibatches), settings, key)


def rolling_checkpoint(output: Path, inputs: TrainingInputs) -> RollingCheckpoint:
    seconds = inputs.settings.train.checkpoint_seconds
    return RollingCheckpoint(output.with_suffix(STATE_SUFFIX) / "last.h5", seconds, inputs.key)


def save_stage(trainer: Trainer, output: Path) -> None:
    """Write the full state, with the history so far in its notes."""
    trainer.save(output, full=True, history=describe_run(trainer))


def advise_on_cores(minibatches: Minibatches, cores: int) -> None:
    """The minibatch never depends on the machine, so say which one would suit it."""
    size, per_task = minibatches.full_size, minibatches.lines_per_task
    busy, suited = math.ceil(size / per_task), min(cores * per_task, LARGEST_ADVISED_MINIBATCH)
    if suited > size and cores > busy:
        log.warning(
            f"This run can keep {busy} of {cores} cores busy. "
            f"To use {math.ceil(suited / per_task)}, set merge.minibatch_size=1:{suited}."
        )


def round_steps(round_index: int, state: TrainerState, inputs: TrainingInputs) -> range:
    """Share the remaining minibatches among the rounds that are left, equally among the workers."""
    workers, rounds = inputs.settings.distribute.workers, inputs.settings.distribute.rounds
    end = len(inputs.minibatches)
    if lessons := inputs.minibatches.course.lessons:
        end = int(inputs.minibatches.offsets.searchsorted(lessons[0]))
    left = 0 if state.stop_reason else max(end - state.step, 0)
    count = workers * math.ceil(left / (workers * (rounds - round_index)))
    return range(state.step, state.step + min(count, left))
