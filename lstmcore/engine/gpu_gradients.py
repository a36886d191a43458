"""The gradient of a minibatch on a GPU, while the cores prepare lines and look at the results."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lstmcore.config.optimization import DEFAULT, OptimizeOptions
from lstmcore.engine.gradients import Gradients, Task
from lstmcore.engine.outcomes import Example, Outcome, feasible_samples, hand_over
from lstmcore.engine.samples import groups
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.network.network import Network
from lstmcore.plan.request import Request

MAX_PADDED_WIDTH = 131_072  # pixels of all lines that run together; it bounds the GPU's memory


class GpuGradients:
    """Does what `Gradients` does, in float32 and on all frames."""

    def __init__(
        self,
        network: Network,
        blank: int,
        workers: Workers,
        options: OptimizeOptions = DEFAULT,
        frozen: frozenset[str] = frozenset(),
        dropout: float = 0.0,
    ) -> None:
        try:
            from lstmcore.engine.gpu_execution import GpuExecutor
        except ModuleNotFoundError as error:
            raise LstmcoreError(
                f"device is cuda, but lstmcore's GPU support is not installed ({error}). "
                "In lstmcore's folder, run: pip install '.[cuda13]'"
            ) from error

        self.network, self.workers = network, workers
        request = Request(network, network.tallest_input, blank, frozen, dropout, gpu=True)
        self._executor = GpuExecutor(request, options)

    def compute[Item, Result](
        self,
        weights: np.ndarray,
        items: Sequence[Item],
        prepare: Callable[[Item], Example],
        observe: Callable[[Item, Outcome], Result],
        backward: bool = True,
        chores: Sequence[Task] = (),
    ) -> tuple[np.ndarray, list[Result]]:
        """See `Gradients.compute`. Half of the chores are done during each of the two passes."""
        executor, results, waiting = self._executor, list[Any]([None] * len(items)), list(chores)

        def report(index: int, outcome: Outcome) -> None:
            results[index] = observe(items[index], outcome)

        def wait(chores: int) -> None:
            self.workers.map(operator.call, waiting[:chores])
            del waiting[:chores]
            executor.gpu.wait()

        executor.begin(weights)
        examples = dict(enumerate(self.workers.map(prepare, items)))
        samples = feasible_samples(self.network, examples, report)
        for group in groups(samples, MAX_PADDED_WIDTH):
            batch = executor.start([samples[index] for index in group])
            wait(len(waiting) // 2)
            looks = [
                partial(hand_over, batch, line, examples[index], partial(report, index))
                for line, index in enumerate(group)
            ]
            if not all(self.workers.map(operator.call, looks)) and backward:
                batch.backward()
                wait(len(waiting))
        wait(len(waiting))
        return executor.summed_gradient(), results


Engine = Gradients | GpuGradients
