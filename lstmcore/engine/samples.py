"""Lines as a plan takes them, and which of them can run together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lstmcore.backends.records import Line
from lstmcore.engine.noise import Noise, padded
from lstmcore.network.weights import rounded
from lstmcore.plan.commands import MIN_UNITS
from lstmcore.plan.request import Request

MAX_PADDED_WIDTH = 16_384  # pixels of all lines together; it bounds each thread's memory


@dataclass(frozen=True)
class Sample:
    """A line as a plan takes it: (height, width, depth) pixels. Only training uses the rest."""

    pixels: np.ndarray
    noise: Noise
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    seed: int = 0


class Lines:
    """The samples of one micro-batch. `parts` are all the arrays that kernels read of them."""

    def __init__(self, samples: Sequence[Sample], request: Request) -> None:
        self._samples, network = samples, request.network
        states = np.array([sample.noise.first_state() for sample in samples], np.uint64)
        images = [_prepared(sample, states[at:], request) for at, sample in enumerate(samples)]
        labels = [np.ascontiguousarray(sample.labels, np.int32) for sample in samples]
        self.parts, self._widths = [*images, *labels, states], [each.shape[1] for each in images]
        self.frames = [network.frames(image.shape[1], len(image)) for image in images]
        self.units = max(MIN_UNITS, -(-max(self._widths) // network.x_reduction))
        self.most_labels = max(map(len, labels))

    def records(self, addresses: Sequence[int], scratch: int, scratch_pitch: int = 0) -> np.ndarray:
        """Return a `Line` for each, given where the `parts` lie. Lines may share their scratch."""
        records = [
            Line(
                width=self._widths[index],
                pixels=addresses[index],
                noise=addresses[-1] + 8 * index,
                minstd=sample.noise.generator == "minstd",
                seed=sample.seed & 0xFFFFFFFF,
                labels=addresses[len(self._samples) + index],
                label_count=len(sample.labels),
                scratch=scratch + index * scratch_pitch,
            )
            for index, sample in enumerate(self._samples)
        ]
        return np.array(records, np.int64)


def groups(samples: Mapping[int, Sample], limit: int = MAX_PADDED_WIDTH) -> list[list[int]]:
    """Group the keys of samples that can run together: of one height, and not too long in all."""
    shapes = [sample.pixels.shape for sample in samples.values()]
    if shapes and _fit_together(shapes, limit):
        return [list(samples)]
    found: list[list[int]] = []
    for key in samples:
        for group in found:
            if _fit_together([samples[each].pixels.shape for each in (key, *group)], limit):
                group.append(key)
                break
        else:
            found.append([key])
    return found


def _fit_together(shapes: list[tuple[int, ...]], limit: int) -> bool:
    heights, widths, _ = zip(*shapes, strict=True)
    return len(set(heights)) == 1 and max(widths) * len(widths) <= limit


def _prepared(sample: Sample, state: np.ndarray, request: Request) -> np.ndarray:
    """Bring a line to the network's fixed width, if it has one, and to 8 bits, if it wants them."""
    pixels = sample.pixels
    if request.int8:
        pixels = np.clip(rounded(pixels * np.float32(128)), -127, 127)
    width = request.network.input.width
    if width:
        pixels = padded(pixels, width, sample.noise, state, request.int8)
    return np.ascontiguousarray(pixels, np.float32)
