"""Real runs that go wrong and mend themselves."""

from types import SimpleNamespace

import numpy as np
import pytest

from lstmcore.training import corrections
from lstmcore.training.corrections import alternating_layers, count_alternators
from lstmcore.training.trainer import Trainer
from tests.training.toy import NO_MAX_CHANGE, without_one_letter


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


@pytest.fixture
def damaged_run(toy, damaged_start):
    return lambda damage, **changes: toy(**damaged_start(damage), **changes).train()


def test_divergence_rolls_back_and_slows_the_layers_that_alternate(
    damaged_run, monkeypatch, caplog
):
    def only_blanks(output, codec):
        output[-1, codec.blank] += 50

    monkeypatch.setattr(
        corrections, "alternating_layers", lambda trainer, *_: [trainer.recipe.matrices[-1].name]
    )
    run = damaged_run(only_blanks)
    assert run.events.count("rollback") == 1
    *others, last = run.history["layer_rates"].values()
    assert last < min(others) == 1
    assert "Divergence!" in caplog.text
    assert "Reduced learning rate on layers" in caplog.text
    assert run.history["counters"]["sample_iteration"] < run.history["lines_trained"]
    assert run.history["lines_trained"] == 10 * run.history["lines_per_epoch"]
    assert run.history["curve"][-1]["errors"]["bcer"] < 20


def test_a_stall_is_ended_by_a_sub_trainer(damaged_run):
    run = damaged_run(without_one_letter, train__stall_lines=250)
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

    def spoilt(trainer, *arguments):
        gradient, visits = compute(trainer, *arguments)
        gradient[-1] = np.nan if trainer.state.step in (2, 5) else gradient[-1]
        return gradient, visits

    monkeypatch.setattr(Trainer, "gradient", spoilt)
    run = toy(train__epochs=1).train()
    assert run.history["max_change"]["non_finite"] == 2
    assert np.isfinite(run.weights).all()


def test_only_a_layer_that_stops_overshooting_at_the_lower_rate_alternates():
    """On a parabola, a step at rate 1 overshoots if the curvature is above 1."""
    curvatures = {"calm": 0.5, "just too fast": 1.2, "far too fast": 3.0}
    slopes = np.float32(list(curvatures.values()))
    matrices = [SimpleNamespace(name=n, span=slice(at, at + 1)) for at, n in enumerate(curvatures)]
    trainer = SimpleNamespace(
        recipe=SimpleNamespace(matrices=matrices),
        state=SimpleNamespace(step=0),
        inputs=SimpleNamespace(minibatches=range(5)),
        optimiser=SimpleNamespace(update=lambda w, _, gradient, __: np.subtract(w, gradient, w)),
        draws=lambda step: [],
        gradient=lambda weights, draws: (slopes * weights, []),
        rates=lambda learner: None,
    )
    learner = SimpleNamespace(weights=np.ones(3, np.float32))
    assert alternating_layers(trainer, learner, 0.7) == ["just too fast"]


def test_alternators_are_the_products_of_opposite_signs():
    assert count_alternators(np.array([1, -2, 3]), np.array([2, 2, -1])) == pytest.approx((7, 9))
