"""Running a compiled plan on one micro-batch: the one path of training and recognition."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from lstmcore.backends.cpu.loss import scratch_bytes
from lstmcore.backends.cpu.operands import Line
from lstmcore.backends.cpu.packing import PackedWeights, aligned_bytes
from lstmcore.backends.cpu.program import Program
from lstmcore.config.optimization import OptimizeOptions
from lstmcore.engine.noise import Noise, padded
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.network.weights import rounded
from lstmcore.plan.commands import MIN_UNITS, Plan
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.request import Request

MAX_PADDED_WIDTH = 16_384  # pixels of all lines together; it bounds each thread's memory


@dataclass(frozen=True)
class Sample:
    """A line as a plan takes it: (height, width, depth) pixels. Only training uses the rest."""

    pixels: np.ndarray
    noise: Noise
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    seed: int = 0


class Executor:
    """The plans of one request, one per input height, and the weights that they share."""

    def __init__(self, request: Request, options: OptimizeOptions, workers: Workers | None) -> None:
        self.request, self.options, self.workers = request, options, workers
        plan = compile_plan(request, options)
        blocks = {block: None for command in plan.commands for block in command.weights}
        self.weights = PackedWeights(request.network, blocks, request.int8)
        self._programs = {request.height: Program(plan, self.weights)}
        self._threads = threading.local()

    def start(self, samples: Sequence[Sample], gradient: np.ndarray | None = None) -> MicroBatch:
        """Run lines of one height forward. The results last until this thread's next start."""
        height = len(samples[0].pixels)
        if height not in self._programs:
            plan = compile_plan(replace(self.request, height=height), self.options)
            self._programs[height] = Program(plan, self.weights)
        return MicroBatch(self, self._programs[height], samples, gradient)

    def memory(self, size: int) -> np.ndarray:
        """Return this thread's arena, grown to at least `size` bytes."""
        if len(getattr(self._threads, "arena", ())) < size:
            self._threads.arena = ()  # Free the old one first.
            try:  # Spare room costs nothing until it is touched, and growing again does.
                self._threads.arena = aligned_bytes(size + size // 2)
            except MemoryError as error:
                raise LstmcoreError(
                    f"{self.request.network} needs {size / 1e9:.1f} GB per core for these lines, "
                    "and that is not free. Use fewer cores, shorter lines or a smaller network."
                ) from error
        return self._threads.arena


class MicroBatch:
    """A few lines between their forward and their backward pass."""

    def __init__(
        self,
        executor: Executor,
        program: Program,
        samples: Sequence[Sample],
        gradient: np.ndarray | None,
    ) -> None:
        network, plan = executor.request.network, program.plan
        self.plan, self._program, self._workers = plan, program, executor.workers
        states = np.array([sample.noise.first_state() for sample in samples], np.uint64)
        images = [
            _prepared(sample, states[index:], executor.request)
            for index, sample in enumerate(samples)
        ]
        self.frames = [network.frames(image.shape[1], len(image)) for image in images]
        units = max(MIN_UNITS, *(-(-image.shape[1] // network.x_reduction) for image in images))
        size = plan.arena.at(units) * len(samples)
        labels = [np.ascontiguousarray(sample.labels, np.int32) for sample in samples]
        scratch = 0 if gradient is None else scratch_bytes(units, max(map(len, labels)))
        self._arena = executor.memory(size + scratch)
        # The kernels know these by address alone.
        self._addressed = states, images, labels, gradient
        base = self._base = self._arena.ctypes.data
        first_state = states.ctypes.data
        lines = [
            Line(
                width=image.shape[1],
                pixels=image.ctypes.data,
                noise=first_state + index * states.itemsize,
                minstd=sample.noise.generator == "minstd",
                seed=sample.seed & 0xFFFFFFFF,
                labels=labels[index].ctypes.data,
                label_count=len(labels[index]),
                scratch=base + size,
            )
            for index, (sample, image) in enumerate(zip(samples, images, strict=True))
        ]
        slot = 0 if gradient is None else gradient.ctypes.data
        self._bound = program.bind(units, len(samples), base, slot)
        self._run = program.runner(self._bound, np.array(lines, np.int64), units)
        self.advance(range(plan.handover))
        self._results = self.arrays(plan.handover)

    def result(self, number: int, line: int) -> np.ndarray:
        """View a line's probabilities (0), scores (1) or errors (2), without its padding."""
        return self._results[number][0, : self.frames[line], line]

    def backward(self) -> None:
        """Add the gradient of these lines to the slot given at the start."""
        self.advance(range(self.plan.handover, len(self.plan.commands)))

    def advance(self, positions: range) -> None:
        """Run some commands, with the branches of a fork on idle cores."""
        if self._workers is None or self._workers.cores == 1 or not self.plan.forks:
            self._run(positions)
            return
        for branches in _stages(self.plan, positions):
            self._workers.map(self._run, branches)

    def arrays(self, position: int) -> list[np.ndarray]:
        """View the operands of a command, as (planes, steps, lines, columns)."""
        views = self._program.operands(self._bound, position)
        return [
            np.ndarray(
                (view.planes, view.steps, view.lines, view.columns),
                np.float32,
                self._arena,
                view.address - self._base,
                (view.plane_stride, view.lines * view.stride, view.stride, 4),
            )
            for view in views[: len(self.plan.commands[position].views)]
        ]


def groups(samples: Mapping[int, Sample]) -> list[list[int]]:
    """Group the keys of samples that can run together: of one height, and not too long in all."""
    shapes = [sample.pixels.shape for sample in samples.values()]
    if shapes and _fit_together(shapes):
        return [list(samples)]
    found: list[list[int]] = []
    for key in samples:
        for group in found:
            if _fit_together([samples[each].pixels.shape for each in (key, *group)]):
                group.append(key)
                break
        else:
            found.append([key])
    return found


def _fit_together(shapes: list[tuple[int, ...]]) -> bool:
    heights, widths, _ = zip(*shapes, strict=True)
    return len(set(heights)) == 1 and max(widths) * len(widths) <= MAX_PADDED_WIDTH


def _prepared(sample: Sample, state: np.ndarray, request: Request) -> np.ndarray:
    """Bring a line to the network's fixed width, if it has one, and to 8 bits, if it wants them."""
    pixels = sample.pixels
    if request.int8:
        pixels = np.clip(rounded(pixels * np.float32(128)), -127, 127)
    width = request.network.input.width
    if width:
        pixels = padded(pixels, width, sample.noise, state, request.int8)
    return np.ascontiguousarray(pixels, np.float32)


def _stages(plan: Plan, positions: range) -> list[list[range]]:
    """Cut commands into stages, each a list of ranges that may run side by side."""
    stages = []
    for _, fork in groupby(positions, lambda position: plan.commands[position].fork):
        branches = (list(run) for _, run in groupby(fork, lambda at: plan.commands[at].branch))
        stages.append([range(run[0], run[-1] + 1) for run in branches])
    return stages
