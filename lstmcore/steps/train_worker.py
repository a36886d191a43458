"""Train on one worker's share of a round's minibatches, from where the round before ended."""

import numpy as np

from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.optim.max_change import MaxChangeStats
from lstmcore.progress import Progress
from lstmcore.steps import Input, Job, Output
from lstmcore.training.checkpoint import read_state
from lstmcore.training.stage import advise_on_cores, read_inputs, rolling_checkpoint, round_steps
from lstmcore.training.state import Interval, TrainerState
from lstmcore.training.trainer import Trainer


def run(
    job: Job,
    round_index: int,
    worker: int,
    corpus: Corpus,
    previous: Input,
    minibatches: Input,
    output: Output,
) -> None:
    inputs = read_inputs(corpus, previous, minibatches, job.settings, job.key)
    rolling = rolling_checkpoint(output, inputs)
    shared = read_state(previous)
    steps = round_steps(round_index, shared, inputs)[worker :: job.settings.distribute.workers]
    state = rolling.resume() or _worker_state(shared)
    sizes = np.diff(inputs.minibatches.offsets)
    description = f"Round {round_index + 1}"
    total, done = int(sizes[steps].sum()), state.interval.lines
    with Workers(job.cores) as workers, Progress(description, total, done=done) as progress:
        trainer = Trainer(inputs, state, workers)
        if round_index == worker == 0:
            advise_on_cores(inputs.minibatches, workers.cores)
        with rolling.saving(trainer.save) as tick:
            for step in steps:
                if step >= state.step:
                    state.step = step
                    trainer.step()
                    progress.advance(int(sizes[step]))
                    tick()
        trainer.save(output)


def _worker_state(shared: TrainerState) -> TrainerState:
    """A worker counts from zero, so that the work of all of them can be added up."""
    state = shared.light()
    state.main = state.main.copy()
    if shared.block_momentum:
        state.main.weights = shared.block_momentum.start.copy()
    state.main.window = state.main.window[:0]
    state.main.learning_iteration = state.main.training_iteration = state.main.sample_iteration = 0
    state.seconds, state.interval, state.max_change = 0.0, Interval(), MaxChangeStats()
    state.trainability = dict.fromkeys(state.trainability, 0)
    state.forget_lines(len(state.line_losses))
    return state
