"""What goes into a training step and what comes out of it, line by line, on any device."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lstmcore.engine.noise import Noise
from lstmcore.engine.samples import Sample
from lstmcore.network.network import Network


@dataclass(frozen=True)
class Example:
    """A line to learn from: (height, width, depth) pixels, and its codes without blanks.

    `seed` picks its border noise and its dropout. With `skip_if_perfect`, a line that has no error
    of 0.5 or more gives no gradient.
    """

    pixels: np.ndarray
    labels: np.ndarray
    seed: int
    skip_if_perfect: bool = False


@dataclass(frozen=True)
class Outcome:
    """How the network did on a line. A line that is not `feasible` has too few frames.

    `rms` is the root mean square of the errors, and `delta` the number of errors of 0.5 or more
    per frame. `probabilities` and `errors` (probability - target) are (frames, classes), and last
    only as long as the call that they are given to. It may rewrite `errors` for another target.
    """

    feasible: bool
    loss: float
    rms: float
    delta: float
    suspicious: bool
    skipped: bool
    probabilities: np.ndarray
    errors: np.ndarray


class Results(Protocol):
    """Lines between their forward and their backward pass."""

    def result(self, number: int, line: int) -> np.ndarray:
        """View a line's probabilities (0), scores (1) or errors (2), without its padding."""


def feasible_samples(
    network: Network, examples: Mapping[int, Example], report: Callable[[int, Outcome], None]
) -> dict[int, Sample]:
    """Return the examples that have frames enough for their labels, and report the others."""
    samples = {}
    for index, example in examples.items():
        frames = network.frames(example.pixels.shape[1], len(example.pixels))
        if network.can_fit(example.labels, frames):
            noise = Noise(example.seed)
            samples[index] = Sample(example.pixels, noise, example.labels, example.seed)
        else:
            nothing = np.empty((0, network.classes), np.float32)
            report(index, Outcome(False, 0.0, 0.0, 0.0, False, True, nothing, nothing))
    return samples


def hand_over(
    batch: Results, line: int, example: Example, report: Callable[[Outcome], None]
) -> bool:
    """Report a line's outcome, and return whether the backward pass is to skip it."""
    probabilities, errors = batch.result(0, line), batch.result(2, line)
    loss, squares, large, suspicious = batch.result(1, line)[0].tolist()
    outcome = Outcome(
        feasible=True,
        loss=loss,
        rms=math.sqrt(squares / errors.size),
        delta=large / len(errors),
        suspicious=bool(suspicious),
        skipped=example.skip_if_perfect and large == 0,
        probabilities=probabilities,
        errors=errors,
    )
    report(outcome)
    if outcome.skipped:
        errors.fill(0)
    return outcome.skipped
