"""Toy lines, and one finished run that many tests compare with."""

from functools import partial

import pytest

from lstmcore.training.trainer import Trainer
from tests.training.toy import Toy, write_lines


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
def after_steps(monkeypatch):
    """Do something once after each of the given steps, and return the steps taken."""
    step, taken = Trainer.step, []

    def arrange(steps, action):
        pending = set(steps)

        def watched(trainer, **options):
            step(trainer, **options)
            taken.append(trainer.state.step)
            if trainer.state.step in pending:
                pending.remove(trainer.state.step)
                action()

        monkeypatch.setattr(Trainer, "step", watched)
        return taken

    return arrange
