"""The gradient of a minibatch, on all cores.

Threads take whole micro-batches. Each micro-batch has its own gradient slot and the slots are
summed in order, so the result does not depend on the number of cores.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lstmcore.backends.cpu.packing import aligned_floats
from lstmcore.config.optimization import DEFAULT, OptimizeOptions
from lstmcore.engine.execution import Executor, MicroBatch, Sample, groups
from lstmcore.engine.noise import Noise
from lstmcore.engine.workers import Workers
from lstmcore.network.network import Network
from lstmcore.plan.commands import LINES_PER_TASK
from lstmcore.plan.request import Request

Task = Callable[[], object]

CHORES_AT_ONCE = 8
LINES_PER_SMALL_TASK = 2  # Tasks of one line would take a third more time in all.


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


class Gradients:
    """Computes losses and their gradient for one network. `frozen` names matrices.

    With `int16`, the operands of large products are rounded where that is faster. With
    `sampling`, the gradient comes from a draw of the frames; see `plan/sampling.py`.
    """

    def __init__(
        self,
        network: Network,
        blank: int,
        workers: Workers,
        options: OptimizeOptions = DEFAULT,
        frozen: frozenset[str] = frozenset(),
        dropout: float = 0.0,
        lines_per_task: int = LINES_PER_TASK,
        int16: bool = False,
        sampling: float = 0.0,
    ) -> None:
        self.network, self.workers, self.lines_per_task = network, workers, lines_per_task
        request = Request(
            network,
            network.tallest_input,
            blank,
            frozenset(frozen),
            dropout,
            int16=int16,
            sampling=sampling,
        )
        self._executor = Executor(request, options, workers)
        self._slots: list[np.ndarray] = []

    def compute[Item, Result](
        self,
        weights: np.ndarray,
        items: Sequence[Item],
        prepare: Callable[[Item], Example],
        observe: Callable[[Item, Outcome], Result],
        backward: bool = True,
        chores: Sequence[Task] = (),
    ) -> tuple[np.ndarray, list[Result]]:
        """Return the gradient summed over the items, and what `observe` makes of each.

        Pass the items sorted by width. `prepare` and `observe` run in the workers. The next call
        reuses the gradient's memory. `chores` are other small tasks, to fill the workers' gaps.
        """
        packed = self._executor.weights
        blocks = [block for block in packed.blocks if backward or not block.transposed]
        self.workers.map(lambda block: packed.pack(block, weights), blocks[::-1])
        # A minibatch of one task, as in a run's opening, would leave all cores but one idle.
        size = self.lines_per_task
        size = min(size, LINES_PER_SMALL_TASK) if len(items) <= LINES_PER_TASK else size
        starts = range(0, max(len(items), 1), size)
        while len(self._slots) < (len(starts) if backward else 1):
            self._slots.append(aligned_floats(self.network.size))
        results: list[Any] = [None] * len(items)

        def work(start: int) -> None:
            indexes = range(start, min(start + size, len(items)))
            examples = {index: prepare(items[index]) for index in indexes}

            def report(index: int, outcome: Outcome) -> None:
                results[index] = observe(items[index], outcome)

            slot = self._slots[start // size if backward else 0]
            self._learn(examples, slot, report, backward)

        # The widest first, so that threads end together.
        tasks = [partial(work, start) for start in reversed(starts)]
        self.workers.map(operator.call, _interleaved(tasks, chores, self.workers.cores))
        if backward:
            self._sum_slots(len(starts))
        return self._slots[0], results

    def _learn(
        self,
        examples: dict[int, Example],
        slot: np.ndarray,
        report: Callable[[int, Outcome], None],
        backward: bool,
    ) -> None:
        if backward:
            slot.fill(0)
        samples = {}
        for index, example in examples.items():
            frames = self.network.frames(example.pixels.shape[1], len(example.pixels))
            if self.network.can_fit(example.labels, frames):
                samples[index] = Sample(
                    example.pixels, Noise(example.seed), example.labels, example.seed
                )
            else:
                nothing = np.empty((0, self.network.classes), np.float32)
                report(index, Outcome(False, 0.0, 0.0, 0.0, False, True, nothing, nothing))
        for group in groups(samples):
            batch = self._executor.start([samples[index] for index in group], slot)
            outcomes = [_outcome(batch, line, examples[index]) for line, index in enumerate(group)]
            for index, outcome in zip(group, outcomes, strict=True):
                report(index, outcome)
                if outcome.skipped:
                    outcome.errors.fill(0)
            if backward and not all(outcome.skipped for outcome in outcomes):
                batch.backward()

    def _sum_slots(self, count: int) -> None:
        def add(span: slice) -> None:
            total = self._slots[0][span]
            for slot in self._slots[1:count]:
                total += slot[span]

        size = -(-self.network.size // self.workers.cores)
        self.workers.map(add, [slice(at, at + size) for at in range(0, self.network.size, size)])


def _interleaved(tasks: Sequence[Task], chores: Sequence[Task], cores: int) -> list[Task]:
    """Chores need the GIL, so they go between the tasks in bunches, and only the rest go last."""
    mixed: list[Task] = []
    done = 0
    for number, task in enumerate(tasks):
        if number % 2 == 0 and number + cores < len(tasks):
            bunch, done = chores[done : done + CHORES_AT_ONCE], done + CHORES_AT_ONCE
            mixed.append(partial(_do_all, bunch))
        mixed.append(task)
    return [*mixed, *chores[done:]]


def _do_all(tasks: Sequence[Task]) -> None:
    for task in tasks:
        task()


def _outcome(batch: MicroBatch, line: int, example: Example) -> Outcome:
    probabilities, errors = batch.result(0, line), batch.result(2, line)
    loss, squares, large, suspicious = batch.result(1, line)[0].tolist()
    return Outcome(
        feasible=True,
        loss=loss,
        rms=math.sqrt(squares / errors.size),
        delta=large / len(errors),
        suspicious=bool(suspicious),
        skipped=example.skip_if_perfect and large == 0,
        probabilities=probabilities,
        errors=errors,
    )
