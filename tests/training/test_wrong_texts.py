"""What the trainer learns from a line whose transcription is that of another line."""

from dataclasses import replace

import numpy as np
import pytest

from lstmcore.batching.minibatches import Minibatches
from lstmcore.engine.workers import Workers
from lstmcore.model.store import load_stored, read_notes
from lstmcore.training.feed import Draw
from lstmcore.training.state import TrainerState
from lstmcore.training.trainer import Trainer, TrainingInputs
from lstmcore.training.truth import truth_of
from tests.training.toy import draw


@pytest.mark.parametrize(("robust", "least", "most"), [(False, 0.99, 1.01), (True, 0, 0.1)])
def test_a_robust_run_stops_learning_from_it_towards_the_end(finished, robust, least, most):
    model, image = load_stored(finished.best), np.asarray(draw("abcabc abc"))
    wrong = Draw(0, truth_of("defdef def", *image.shape[::-1], model), made=lambda: image)
    train = finished.settings.train.model_copy(update={"robust_loss": robust})
    settings = finished.settings.model_copy(update={"train": train})
    plan = Minibatches(np.zeros(1600, int), np.arange(0, 1601, 16), 100, 16, 4, {})
    with finished.corpus() as corpus, Workers(1) as workers:
        inputs = TrainingInputs(corpus, model, read_notes(finished.start), plan, settings, "key")
        state = TrainerState.initial(model.weights, len(corpus))
        trainers = (Trainer(inputs, replace(state, step=step), workers) for step in (10, 90))
        early, late = (np.linalg.norm(t.gradient(model.weights, [wrong])[0]) for t in trainers)
    assert least <= late / early <= most
