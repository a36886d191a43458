"""One model over several jobs."""

import numpy as np
import pytest

from lstmcore.config.distribute import DistributeSettings
from lstmcore.model.notes import Notes
from lstmcore.model.store import load_stored
from lstmcore.steps import average_workers, train_worker
from lstmcore.steps.average_workers import next_start
from lstmcore.training.checkpoint import read_state, write_checkpoint
from lstmcore.training.state import BlockMomentum


def train_workers(run, number, previous):
    outputs = [run.folder / f"{number}-{n}.h5" for n in range(run.settings.distribute.workers)]
    with run.corpus() as corpus:
        for worker, output in enumerate(outputs):
            train_worker.run(run.job(), number, worker, corpus, previous, run.plan, output)
    return outputs


def merge_workers(run, number, previous, outputs):
    merged = run.folder / f"round{number}.h5"
    with run.corpus() as corpus:
        average_workers.run(run.job(), number, corpus, previous, run.plan, outputs, merged)
    return merged


def train_in_rounds(run):
    run.stage(0)
    previous = run.stage_file(0)
    for number in range(run.settings.distribute.rounds):
        previous = merge_workers(run, number, previous, train_workers(run, number, previous))
    return run.maintain(previous)


@pytest.mark.parametrize("method", ["average", "block_momentum"])
@pytest.mark.slow
def test_workers_share_the_epochs_and_their_mean_learns(toy, finished, method):
    run = train_in_rounds(
        toy(distribute__workers=3, distribute__rounds=4, distribute__method=method)
    )
    history, lines = run.history, finished.history["lines_trained"]
    assert history["lines_trained"] == history["counters"]["sample_iteration"] == lines
    assert sum(history["trainability"].values()) == lines
    assert history["max_change"]["minibatches"] == finished.history["steps"]
    assert [event for event in run.events if event != "workers"] == ["transition", "stop"]
    assert history["selection"]["cer"] < 5
    assert (read_state(run.folder / "round1.h5").block_momentum is None) == (method == "average")


def test_more_rounds_than_steps_do_no_harm(toy):
    run = toy(
        train__epochs=0.5, train__transition_share=0, distribute__workers=2, distribute__rounds=4
    )
    assert train_in_rounds(run).events == ["transition", "stop"]
    assert run.history["counters"]["sample_iteration"] == run.history["lines_trained"]


def test_an_outlying_worker_is_left_out_of_the_mean(toy, finished, caplog):
    run = toy(start_model=str(finished.best), distribute__workers=3)
    run.stage(0)
    outputs = train_workers(run, 0, run.stage_file(0))
    spoilt = read_state(outputs[1])
    spoilt.main.window[:, 0] += 100
    write_checkpoint(outputs[1], load_stored(outputs[1]), Notes(), spoilt, "key")
    merged = merge_workers(run, 0, run.stage_file(0), outputs)
    mean = np.mean([load_stored(path).weights for path in outputs[::2]], axis=0)
    assert np.array_equal(load_stored(merged).weights, mean)
    assert "Worker 1 is left out" in caplog.text


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_block_momentum_multiplies_a_steady_drift_by_the_number_of_workers(workers):
    block = BlockMomentum(np.zeros(1), np.zeros(1))
    for _ in range(80):
        before, block = (
            block,
            next_start(
                block, block.start + 1, DistributeSettings(workers=workers, method="block_momentum")
            ),
        )
    assert block.start - before.start == pytest.approx(workers)
