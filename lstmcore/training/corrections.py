"""Carrying out the schedule's decisions, and choosing the layers to slow down."""

from typing import TYPE_CHECKING

import numpy as np

from lstmcore.optim.optimiser import Moments
from lstmcore.training.schedule import Decision
from lstmcore.training.state import Learner

if TYPE_CHECKING:
    from lstmcore.training.trainer import Trainer

PROBED_MINIBATCHES = 2
IMPROVEMENT_SHARE = 15 / 16


def carry_out(trainer: Trainer, decision: Decision) -> None:
    """Change the trainer's state as decided, and tell the user."""
    state, kind, reason = trainer.state, decision.kind, decision.reason
    match kind:
        case "stop":
            state.stop_reason = reason
            trainer.tell(kind, f"Training stopped because {reason}.")
        case "transition":
            state.stage += 1
            trainer.tell(kind, f"{reason} Transitioned to stage {state.stage}.")
        case "extension":
            trainer.extend()
            trainer.tell(kind, f"{reason} The run goes on to {trainer.recipe.lines:,} lines.")
        case "subtrainer_win" | "subtrainer_loss":
            state.main = state.learner if kind == "subtrainer_win" else state.main
            state.subtrainer = None
            trainer.tell(kind, reason)
        case "subtrainer_start":
            state.subtrainer = _slower_best(trainer, decision, "A sub-trainer races from")
        case _:
            state.main = _slower_best(trainer, decision, "Reverted to")


def _slower_best(trainer: Trainer, decision: Decision, action: str) -> Learner:
    """Lower the rates of the best state, so that reductions add up, and return a copy of it."""
    best = trainer.state.best
    assert best is not None
    iterations = f"{best.learning_iteration}/{best.training_iteration}/{best.sample_iteration}"
    place = f"iteration {iterations}" if best.sample_iteration else "the initial weights"
    trainer.tell(decision.kind, f"{decision.reason} {action} {place}.")
    everything = [matrix.name for matrix in trainer.recipe.matrices]
    chosen = alternating_layers(trainer, best, decision.factor) if decision.per_layer else []
    best.slow_down(chosen or everything, decision.factor)
    if 0 < len(chosen) < len(everything):
        change = f"on layers {', '.join(chosen)} by a factor of {decision.factor:.3g}"
    else:
        change = f"to {max(trainer.rates(best)):.3g}"
    trainer.tell("rates", f"Reduced learning rate {change}.")
    return best.copy()


def alternating_layers(trainer: Trainer, learner: Learner, factor: float) -> list[str]:
    """Name the matrices whose updates would alternate clearly less at `factor` times their rate.

    One matrix at a time takes a step on a coming minibatch, at either rate. If that overshoots,
    its gradient on the same minibatch changes sign.
    """
    matrices, first_step = trainer.recipe.matrices, trainer.state.step
    sums = np.zeros((len(matrices), 2, 2))  # Matrix; same or lower rate; opposed or all.
    for step in range(
        first_step, min(first_step + PROBED_MINIBATCHES, len(trainer.inputs.minibatches))
    ):
        draws = [draw._replace(debug=False) for draw in trainer.draws(step)]
        gradient, _ = trainer.gradient(learner.weights, draws)
        if gradient is None:
            continue
        before, stepped = gradient.copy(), learner.weights.copy()
        trainer.optimiser.update(
            stepped, Moments.zeros(len(stepped)), gradient, trainer.rates(learner)
        )
        for index, matrix in enumerate(matrices):
            for way, share in enumerate((1.0, factor)):
                trial = learner.weights.copy()
                trial[matrix.span] += share * (stepped[matrix.span] - trial[matrix.span])
                after, _ = trainer.gradient(trial, draws)
                assert after is not None
                sums[index, way] += count_alternators(before[matrix.span], after[matrix.span])
    same, lower = (sums[..., 0] / np.maximum(sums[..., 1], np.finfo(float).tiny)).T
    calmer = lower < IMPROVEMENT_SHARE * same
    return [matrix.name for matrix, slow in zip(matrices, calmer, strict=True) if slow]


def count_alternators(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Sum |first x second| where the signs differ, and everywhere."""
    products = first.astype(np.float64) * second
    return float(-products[products < 0].sum()), float(np.abs(products).sum())
