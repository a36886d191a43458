"""From network inputs to class probabilities."""

from collections.abc import Sequence

import numpy as np

from lstmcore.config.optimization import LOOPED, OptimizeOptions
from lstmcore.engine.execution import Executor, Sample, groups
from lstmcore.engine.noise import Noise
from lstmcore.engine.workers import Workers
from lstmcore.network.network import Network
from lstmcore.network.weights import Quantised
from lstmcore.plan.commands import LINES_PER_TASK
from lstmcore.plan.request import Request

__all__ = ["LINES_PER_TASK", "Forward", "Noise"]


class Forward:
    """A network with fixed weights. With `quantised`, it computes as Tesseract does in 8 bits."""

    def __init__(
        self,
        network: Network,
        weights: np.ndarray,
        quantised: Quantised | None = None,
        options: OptimizeOptions = LOOPED,
        workers: Workers | None = None,
    ) -> None:
        self.network = network
        request = Request(network, network.tallest_input, int8=quantised is not None)
        self._executor = Executor(request, options, workers)
        values, scales = (quantised.values, quantised.scales) if quantised else (weights, None)
        for block in self._executor.weights.blocks:
            self._executor.weights.pack(block, values, scales)

    def probabilities(
        self, lines: Sequence[np.ndarray], noises: Sequence[Noise]
    ) -> list[np.ndarray]:
        """Run one micro-batch in the calling thread; any thread may call.

        Each (height, width, depth) line gives (frames, classes), with no frames if it is too small.
        """
        results = [np.empty((0, self.network.classes), np.float32)] * len(lines)
        usable = {
            index: Sample(line, noise)
            for index, (line, noise) in enumerate(zip(lines, noises, strict=True))
            if self.network.frames(line.shape[1], len(line))
        }
        for group in groups(usable):
            batch = self._executor.start([usable[index] for index in group])
            for line, index in enumerate(group):
                results[index] = batch.result(0, line).copy()
        return results
