"""Toy lines, and one finished run that many tests compare with."""

from functools import partial

import pytest

from lstmcore.model.store import load_stored
from lstmcore.training.trainer import Trainer
from tests.training.toy import NO_MAX_CHANGE, Toy, write_lines

FIRST_DAMAGED_STEP = 30


@pytest.fixture(scope="session")
def toy_lines(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("toy") / "lines", 220)


@pytest.fixture
def toy(toy_lines, tmp_path):
    """A function from changed settings to a run that is ready to train."""
    return partial(Toy, toy_lines, tmp_path / "run")


@pytest.fixture(scope="session")
def finished(toy_lines, tmp_path_factory):
    return Toy(toy_lines, tmp_path_factory.mktemp("finished")).train()


@pytest.fixture
def damaged_start(finished, monkeypatch):
    """Hold the weights in a damaged state until the trainer acts. Return a fine-tune's settings."""

    def arrange(damage):
        step, held = Trainer.step, load_stored(finished.best)
        damage(held.network.matrices[-1].of(held.weights), held.codec)

        def damaged(trainer, **options):
            is_mended = trainer.state.history.count("rates")
            if trainer.state.step >= FIRST_DAMAGED_STEP and not is_mended:
                trainer.state.learner.weights[:] = held.weights
            step(trainer, **options)

        monkeypatch.setattr(Trainer, "step", damaged)
        plain = {"train__epochs": 10, "train__augmentation": 0}
        return NO_MAX_CHANGE | plain | {"start_model": str(finished.best)}

    return arrange


@pytest.fixture
def after_steps(monkeypatch):
    """Do something once after each of the given steps, and return the steps taken."""

    def arrange(steps, action):
        step, pending, taken = Trainer.step, set(steps), []

        def watched(trainer, **options):
            step(trainer, **options)
            taken.append(trainer.state.step)
            if trainer.state.step in pending:
                pending.remove(trainer.state.step)
                action()

        monkeypatch.setattr(Trainer, "step", watched)
        return taken

    return arrange
