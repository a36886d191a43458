"""Running a compiled plan on one micro-batch, on the processor: for training and recognition."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from lstmcore.backends.cpu.loss import scratch_bytes
from lstmcore.backends.cpu.packing import PackedWeights, aligned_bytes
from lstmcore.backends.cpu.program import Program
from lstmcore.backends.layout import as_array
from lstmcore.config.optimization import OptimizeOptions
from lstmcore.engine.samples import Lines, Sample
from lstmcore.engine.workers import Workers
from lstmcore.errors import LstmcoreError
from lstmcore.plan.commands import Plan
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.request import Request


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
        plan, lines = program.plan, Lines(samples, executor.request)
        self.plan, self._layout, self._workers = plan, program.layout, executor.workers
        self.frames, size = lines.frames, plan.arena.at(lines.units) * len(samples)
        scratch = 0 if gradient is None else scratch_bytes(lines.units, lines.most_labels)
        self._arena = executor.memory(size + scratch)
        self._addressed = lines, gradient  # The kernels know these by address alone.
        base = self._base = self._arena.ctypes.data
        records = lines.records([part.ctypes.data for part in lines.parts], scratch=base + size)
        slot = 0 if gradient is None else gradient.ctypes.data
        self._bound = program.layout.bind(lines.units, len(samples), base, slot)
        self._run = program.runner(self._bound, records, lines.units)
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
        views = self._layout.operands(self._bound, position)
        count = len(self.plan.commands[position].views)
        return [as_array(view, self._arena, self._base) for view in views[:count]]


def _stages(plan: Plan, positions: range) -> list[list[range]]:
    """Cut commands into stages, each a list of ranges that may run side by side."""
    stages = []
    for _, fork in groupby(positions, lambda position: plan.commands[position].fork):
        branches = (list(run) for _, run in groupby(fork, lambda at: plan.commands[at].branch))
        stages.append([range(run[0], run[-1] + 1) for run in branches])
    return stages
