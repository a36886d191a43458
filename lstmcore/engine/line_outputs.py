"""Running any number of line images through a network, on all cores and in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from lstmcore.config.optimization import LOOPED, OptimizeOptions
from lstmcore.engine.forward import LINES_PER_TASK, Forward, Noise
from lstmcore.engine.workers import Workers
from lstmcore.errors import InputError, LstmcoreError
from lstmcore.images.prepare import network_input, scale_line
from lstmcore.images.sizes import scaled_size
from lstmcore.model.model import Model

# An image, or a function that a worker calls to get it.
LineImage = np.ndarray | Callable[[], np.ndarray]

# After scaling. It also limits the columns of the lines that run together.
MAX_WIDTH = 65_536

# This many lines per core are scaled, sorted by width and read before the next are touched.
_WINDOW_PER_CORE = 128


class TooWide(InputError):
    """An image is too wide for its height. The message leaves naming it to the caller."""


class _Line(NamedTuple):
    number: int
    scaled: np.ndarray


@dataclass(frozen=True)
class Treatment:
    """What happens to a line around the network.

    A line is read again as a negative if its mean certainty is below `invert_threshold`.
    With `vertical`, an image that is taller than wide is first turned to the left. With
    `numbered_noise` a line's number, from 1, seeds the border noise in place of the model's seed.
    """

    generator: str
    invert_threshold: float = 0.0
    vertical: bool = False
    skip_blank: bool = False
    numbered_noise: bool = False


class LineOutputs:
    """Gives each line's probabilities to a function, inside the workers."""

    def __init__(
        self,
        model: Model,
        workers: Workers,
        treatment: Treatment,
        options: OptimizeOptions = LOOPED,
    ) -> None:
        self._model, self._workers, self._treatment = model, workers, treatment
        self._forward = Forward(model.network, model.weights, model.quantised, options, workers)

    def map[Result](
        self, images: Iterable[LineImage], use: Callable[[np.ndarray], Result]
    ) -> Iterator[Result | LstmcoreError]:
        """Yield `use(probabilities)` for each image in order, or the reason why it is unreadable.

        A line that is too small for the network has no frames.
        """
        no_frames = np.zeros((0, self._model.network.classes), np.float32)
        numbered = enumerate(images, 1)
        while window := dict(islice(numbered, _WINDOW_PER_CORE * self._workers.cores)):
            results: dict[int, Result | LstmcoreError] = {}
            lines = []
            scaled_lines = self._workers.map(self._scale, window.values())
            for number, scaled in zip(window, scaled_lines, strict=True):
                if isinstance(scaled, np.ndarray):
                    lines.append(_Line(number, scaled))
                else:
                    results[number] = scaled or use(no_frames)
            for done in self._workers.map(partial(self._run, use), self._tasks(lines)):
                results.update(done)
            yield from (results[number] for number in window)

    def _scale(self, source: LineImage) -> np.ndarray | LstmcoreError | None:
        """Return the scaled line, or None if there is nothing to read in it."""
        try:
            image = source() if callable(source) else source
        except LstmcoreError as error:
            return error.with_traceback(None)
        if self._treatment.vertical and image.shape[0] > image.shape[1]:
            image = np.rot90(image)
        network, (height, width) = self._model.network, image.shape[:2]
        new_width, new_height = scaled_size(width, height, network.input)
        if new_width > MAX_WIDTH:
            return TooWide(
                "",
                f"an image of {width} x {height} pixels is {new_width:,} wide at the model's "
                f"height, and the limit is {MAX_WIDTH:,}",
                "Cut it into shorter lines.",
            )
        if min(new_width, new_height) < network.x_reduction:
            return None
        scaled = scale_line(image, network.input)
        return None if self._treatment.skip_blank and (scaled == scaled[0, 0]).all() else scaled

    def _tasks(self, lines: list[_Line]) -> Iterator[list[_Line]]:
        """Group lines of similar width, the widest first, with work for each core."""
        lines.sort(key=lambda line: line.scaled.shape[1])
        most = max(1, min(LINES_PER_TASK, len(lines) // self._workers.cores))
        while lines:
            size = min(most, len(lines), MAX_WIDTH // lines[-1].scaled.shape[1])
            yield [lines.pop() for _ in range(size)]

    def _run[Result](
        self, use: Callable[[np.ndarray], Result], task: list[_Line]
    ) -> dict[int, Result]:
        outputs = self._probabilities(task)
        if threshold := self._treatment.invert_threshold:
            blank = self._model.codec.blank
            scores = {number: mean_certainty(output, blank) for number, output in outputs.items()}
            negatives = [_Line(n, 255 - scaled) for n, scaled in task if scores[n] < threshold]
            for number, output in self._probabilities(negatives).items():
                if mean_certainty(output, blank) > scores[number]:
                    outputs[number] = output
        return {number: use(output) for number, output in outputs.items()}

    def _probabilities(self, lines: list[_Line]) -> dict[int, np.ndarray]:
        if not lines:
            return {}
        model, treatment = self._model, self._treatment
        numbers = [line.number for line in lines]
        seeds = numbers if treatment.numbered_noise else [model.sample_iteration] * len(lines)
        inputs = [network_input(line.scaled, model.network.input) for line in lines]
        noises = [Noise(seed, treatment.generator) for seed in seeds]
        return dict(zip(numbers, self._forward.probabilities(inputs, noises), strict=True))


def mean_certainty(probabilities: np.ndarray, blank: int) -> float:
    """Average the best probability, in 127ths, over the frames that are not blank."""
    best = probabilities.argmax(axis=1)
    frames = (best != blank).nonzero()[0]
    steps = np.floor(127 * probabilities[frames, best[frames]])
    return float(steps.sum()) / (127 * max(len(frames), 1))


def all_read[Result](results: Iterable[Result | LstmcoreError]) -> list[Result]:
    """Collect results, and raise the error of the first unreadable image."""
    collected = []
    for result in results:
        if isinstance(result, LstmcoreError):
            raise result
        collected.append(result)
    return collected
