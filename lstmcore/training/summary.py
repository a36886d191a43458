"""The history of a run as JSON, for metrics.json and the report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lstmcore.training.trainer import Trainer

SUSPICIOUS_LINES_LISTED = 100


def describe_run(trainer: Trainer) -> dict[str, Any]:
    state, learner, minibatches = trainer.state, trainer.state.learner, trainer.inputs.minibatches
    ranked = np.argsort(-state.suspicions, kind="stable")[:SUSPICIOUS_LINES_LISTED]
    suspicious = ranked[state.suspicions[ranked] > 0].tolist()
    rehearsed = trainer.lines_rehearsed(state.step)
    return {
        "lines_trained": trainer.lines_drawn + rehearsed,
        "lines_rehearsed": rehearsed,
        "training_seconds": state.seconds,
        "steps": state.step,
        "epochs": min(trainer.lines_drawn, trainer.recipe.own_lines) / minibatches.lines_per_epoch,
        "lines_per_epoch": minibatches.lines_per_epoch,
        "stop_reason": state.stop_reason,
        "recipe": trainer.recipe.summary(),
        "layer_rates": {
            matrix.name: learner.rate_factors.get(matrix.name, 1.0)
            for matrix in trainer.recipe.matrices
        },
        "counters": {
            "learning_iteration": learner.learning_iteration,
            "training_iteration": learner.training_iteration,
            "sample_iteration": learner.sample_iteration,
        },
        "trainability": state.trainability,
        "suspicious_lines": [trainer.inputs.corpus.names[line] for line in suspicious],
        "records": asdict(state.records),
        "curve": [asdict(review) for review in state.history.reviews],
        "events": [asdict(event) for event in state.history.events],
        "merging": minibatches.statistics,
        "max_change": state.max_change.summary(),
    }
