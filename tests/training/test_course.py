"""Finishing on all lines, splicing, and going on while there is much to learn."""

import signal

import numpy as np
import pytest

from lstmcore.model.store import load_stored, read_measured
from lstmcore.model.trained_lines import among
from lstmcore.training import recipe
from lstmcore.training.checkpoint import read_state
from lstmcore.training.feed import Feed
from tests.training.test_resuming import train_with_signals
from tests.training.toy import Toy, write_lines

pytestmark = pytest.mark.slow

EVERYTHING = {"train__finish_on_all_lines": None, "train__splicing": 0.5}
EVERYTHING |= {"train__transition_share": 0.5, "train__epochs": 20}


def test_a_small_set_is_scored_and_then_finished_on_all_lines(toy, monkeypatch):
    run, prepare, trained_on = toy(**EVERYTHING), Feed.prepare, []

    def watched(feed, draw):
        if draw.minibatch_seed:
            trained_on.append(draw.line)
        return prepare(feed, draw)

    monkeypatch.setattr(Feed, "prepare", watched)
    run.train()
    assert run.events == ["transition", "finishing", "stop"]
    joined = run.history["events"][1]["lines"]
    with run.corpus() as corpus:
        held_out = set(corpus.validation)
        assert held_out.isdisjoint(trained_on[:joined])
        assert held_out <= set(trained_on[joined:])
        digests = corpus.digests(held_out)
    assert all(among(load_stored(run.best).trained_lines, digests))
    assert not any(among(read_measured(run.best).trained_lines, digests))
    assert run.history["selection"]["cer"] < 10


def test_lines_named_for_validation_are_never_trained_on(toy, tmp_path):
    named = write_lines(tmp_path / "named", 20, seed=3)
    changes = EVERYTHING | {"train__finish_on_all_lines": True, "train__epochs": 3}
    run = toy(validation_data=[named], data__keep_overlap=True, **changes).train()
    with run.corpus() as corpus:
        assert np.isnan(read_state(run.stage_file(1)).line_losses[corpus.validation]).all()
    assert read_measured(run.best) is None


def test_splices_and_finishing_depend_on_no_cores_or_signals(toy_lines, tmp_path, after_steps):
    whole = Toy(toy_lines, tmp_path / "whole", **EVERYTHING).train(cores=3)
    broken, steps = Toy(toy_lines, tmp_path / "broken", **EVERYTHING), whole.history["steps"]
    train_with_signals(broken, after_steps, signal.SIGTERM, range(steps // 2, steps, 23))
    assert np.array_equal(broken.weights, whole.weights)
    assert np.array_equal(*(read_measured(run.best).weights for run in (broken, whole)))


def test_a_run_that_is_still_learning_goes_on_within_its_bound(
    toy_lines, tmp_path, monkeypatch, after_steps
):
    monkeypatch.setattr(recipe, "budget", lambda *_: 2000)
    changes = {"train__epochs": None, "train__learning_rate": 0.004, "merge__opening_lines": 0}
    free = Toy(toy_lines, tmp_path / "free", **changes).train()
    fixed = Toy(toy_lines, tmp_path / "fixed", **changes | {"train__epochs": 10}).train()
    assert "extension" in free.events
    assert "extension" not in fixed.events
    falling = Toy(toy_lines, tmp_path / "falling", **changes, train__decay_share=0.7).train()
    assert "extension" not in falling.events
    assert 3000 <= free.history["lines_trained"] <= 3 * 2050
    assert free.history["selection"]["loss"] < fixed.history["selection"]["loss"]

    broken = Toy(toy_lines, tmp_path / "broken", **changes)
    train_with_signals(broken, after_steps, signal.SIGTERM, range(5, free.history["steps"], 31))
    assert np.array_equal(broken.weights, free.weights)
