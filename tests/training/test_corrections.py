"""Real runs that go wrong and mend themselves."""

import numpy as np
import pytest

from lstmcore.training.corrections import count_alternators
from lstmcore.training.trainer import Trainer
from tests.training.toy import Toy

NO_MAX_CHANGE = {"train__max_change": 0, "train__max_change_global": 0}


def test_a_rate_100_times_too_high_is_lowered_and_the_user_is_told(toy, finished, caplog):
    rate = 100 * finished.history["recipe"]["learning_rate"]
    run = toy(train__learning_rate=rate).train()
    assert run.events[:2] == ["restart", "rates"]
    assert "The learning rate is too high" in caplog.text
    assert "Reduced learning rate to" in caplog.text
    assert run.history["selection"]["cer"] < 3
    assert run.history["lines_trained"] == finished.history["lines_trained"]


def test_a_run_that_never_starts_restarts_at_a_much_lower_rate(toy, caplog):
    run = toy(
        train__learning_rate=1.5,
        merge__opening_lines=0,
        train__restart_lines=600,
        train__epochs=25,
        **NO_MAX_CHANGE,
    )
    assert run.train().events[:2] == ["restart", "rates"]
    assert "Nothing was learnt" in caplog.text
    assert run.history["selection"]["cer"] < 10


def first_run_with(wanted, toy_lines, folder, finished, **changes):
    """Fine-tune at a harmful rate. Such runs are chaotic, so try seeds until one shows `wanted`."""
    changes |= NO_MAX_CHANGE | {"train__epochs": 10, "train__augmentation": 0}
    for seed in range(8):
        run = Toy(
            toy_lines, folder / str(seed), seed=seed, start_model=str(finished.best), **changes
        )
        if wanted(run.train()):
            return run
    return pytest.fail("no seed showed the correction")


def test_divergence_rolls_back_and_slows_the_layers_that_alternate(
    toy_lines, tmp_path, finished, caplog
):
    def some_layers_slowed(run):
        return "rollback" in run.events and len(set(run.history["layer_rates"].values())) > 1

    run = first_run_with(
        some_layers_slowed, toy_lines, tmp_path, finished, train__learning_rate=0.3
    )
    assert "Divergence!" in caplog.text
    assert "Reduced learning rate on layers" in caplog.text
    assert run.history["counters"]["sample_iteration"] < run.history["lines_trained"]
    assert run.history["lines_trained"] == 10 * run.history["lines_per_epoch"]
    assert run.history["curve"][-1]["errors"]["bcer"] < 20


def test_a_stall_is_ended_by_a_sub_trainer(toy_lines, tmp_path, finished):
    changes = {"train__learning_rate": 0.06, "train__stall_lines": 250, "train__decay_share": 0.1}
    run = first_run_with(
        lambda run: "subtrainer_win" in run.events,
        toy_lines,
        tmp_path,
        finished,
        train__divergence_margin=100,
        **changes,
    )
    curve = run.history["curve"]
    win = next(event for event in run.history["events"] if event["kind"] == "subtrainer_win")
    place = [point["lines"] for point in curve].index(win["lines"])
    stalled = next(point for point in curve[place::-1] if not point["subtrainer"])
    assert curve[place]["subtrainer"]
    assert curve[place]["errors"]["bcer"] < stalled["errors"]["bcer"]
    assert min(run.history["layer_rates"].values()) < 1
    assert run.history["lines_trained"] == 10 * run.history["lines_per_epoch"]


def test_minibatches_whose_gradient_is_not_finite_are_counted_and_skipped(toy, monkeypatch):
    compute = Trainer.gradient

    def spoilt(trainer, weights, draws):
        gradient, visits = compute(trainer, weights, draws)
        gradient[-1] = np.nan if trainer.state.step in (2, 5) else gradient[-1]
        return gradient, visits

    monkeypatch.setattr(Trainer, "gradient", spoilt)
    run = toy(train__epochs=1).train()
    assert run.history["max_change"]["non_finite"] == 2
    assert np.isfinite(run.weights).all()


def test_alternators_are_the_products_of_opposite_signs():
    assert count_alternators(np.array([1, -2, 3]), np.array([2, 2, -1])) == pytest.approx((7, 9))
