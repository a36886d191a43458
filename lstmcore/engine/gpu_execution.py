"""Running a training plan on a GPU. Each call queues its work and returns at once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from lstmcore.backends.cuda.loss import scratch_bytes
from lstmcore.backends.cuda.program import Program
from lstmcore.backends.cuda.target import Gpu
from lstmcore.backends.layout import as_array
from lstmcore.backends.records import Line, Operand
from lstmcore.config.optimization import OptimizeOptions
from lstmcore.engine.samples import Lines, Sample
from lstmcore.errors import LstmcoreError
from lstmcore.plan.commands import CACHE_LINE
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.request import Request


class _Memory:
    """Bytes on the GPU, or on the host where it can reach them, or both. Growing loses them."""

    def __init__(self, gpu: Gpu, on_gpu: bool = True, on_host: bool = True) -> None:
        self._gpu, self._on_gpu, self._on_host, self._size = gpu, on_gpu, on_host, 0
        self.device: Any = None
        self.address, self.host = 0, np.empty(0, np.uint8)

    def hold(self, size: int, spare: float = 0.5) -> _Memory:
        if size > self._size:
            self._gpu.wait()
            self.device, self._size = None, size + int(spare * size)
            if self._on_gpu:
                try:
                    self.device, self.address = self._gpu.allocate(self._size)
                except MemoryError as error:
                    raise LstmcoreError(
                        f"The GPU has too little free memory: {self._size / 1e9:.1f} GB more are "
                        "needed. Close other programs that use it, lower merge.minibatch_size, "
                        "or train with --device cpu."
                    ) from error
            if self._on_host:
                self.host = self._gpu.pinned(self._size)
        return self


class GpuExecutor:
    """The plans of one request, one per input height, and the memory that they share."""

    def __init__(self, request: Request, options: OptimizeOptions) -> None:
        self.request, self._options, self.gpu = request, options, Gpu()
        size = 4 * request.network.size
        self.weights, self.gradient = (_Memory(self.gpu).hold(size, spare=0) for _ in range(2))
        self.inputs, self.results = _Memory(self.gpu), [_Memory(self.gpu, False) for _ in range(3)]
        self.arena, self.scratch = (_Memory(self.gpu, on_host=False) for _ in range(2))
        self._programs: dict[int, Program] = {}

    def begin(self, weights: np.ndarray) -> None:
        """Take new weights, and start the gradient at zero."""
        self.weights.host.view(np.float32)[:] = weights
        self.gradient.host.fill(0)
        for vector in (self.weights, self.gradient):
            self.gpu.upload(vector.host, vector.device)

    def start(self, samples: Sequence[Sample]) -> GpuBatch:
        """Run lines of one height forward. The results last until the next start."""
        height, network = len(samples[0].pixels), self.request.network
        if height not in self._programs:
            plan = compile_plan(replace(self.request, height=height), self._options)
            self._programs[height] = Program(plan, network, self.weights.address)
        return GpuBatch(self, self._programs[height], Lines(samples, self.request))

    def summed_gradient(self) -> np.ndarray:
        """Wait for the gradient of all batches since `begin`. The next one reuses its memory."""
        self.gpu.download(self.gradient.device, self.gradient.host)
        self.gpu.wait()
        return self.gradient.host.view(np.float32)


class GpuBatch:
    """Lines between their forward and their backward pass. Wait for the GPU before `result`."""

    def __init__(self, executor: GpuExecutor, program: Program, lines: Lines) -> None:
        self._executor, self._program, self._frames = executor, program, lines.frames
        plan, count, gpu = program.plan, len(lines.frames), executor.gpu
        size, pitch = plan.arena.at(lines.units), scratch_bytes(lines.units, lines.most_labels)
        arena = executor.arena.hold(count * (size + pitch))
        self._bound = program.bind(lines.units, count, arena.address, executor.gradient.address)
        executor.scratch.hold(self._bound.scratch)
        records = np.empty((count, len(Line._fields)), np.int64)
        parts = [self._bound.operands, program.parameters, records, *lines.parts]
        starts = [0, *accumulate(-(-part.nbytes // CACHE_LINE) * CACHE_LINE for part in parts)]
        inputs = executor.inputs.hold(starts[-1])
        addresses = [inputs.address + start for start in starts[:-1]]
        records[:] = lines.records(addresses[3:], arena.address + count * size, pitch)
        for part, start in zip(parts, starts, strict=False):
            inputs.host[start : start + part.nbytes] = part.reshape(-1).view(np.uint8)
        gpu.upload(inputs.host[: starts[-1]], inputs.device)
        self._tables = addresses[:3]
        self._launch(range(plan.handover))
        operands = program.layout.operands(self._bound.operands, plan.handover)
        self._copies = [self._copy(*pair) for pair in zip(operands, executor.results, strict=True)]
        for copy, start in self._copies:
            gpu.download(arena.device, copy, start)
        self._results = [
            as_array(operand, copy, operand.address)
            for operand, (copy, _) in zip(operands, self._copies, strict=True)
        ]

    def result(self, number: int, line: int) -> np.ndarray:
        return self._results[number][0, : self._frames[line], line]

    def backward(self) -> None:
        """Add to the gradient what follows from the errors as they are now."""
        plan, (errors, start) = self._program.plan, self._copies[-1]
        self._executor.gpu.upload(errors, self._executor.arena.device, start)
        self._launch(range(plan.handover, len(plan.commands)))

    def _copy(self, operand: Operand, memory: _Memory) -> tuple[np.ndarray, int]:
        """Return the host's bytes for an operand of one plane, and its place in the arena."""
        size = operand.steps * operand.lines * operand.stride
        return memory.hold(size).host[:size], operand.address - self._executor.arena.address

    def _launch(self, positions: range) -> None:
        (operands, parameters, lines), executor = self._tables, self._executor
        for launch, *first in self._program.calls(self._bound, positions, operands, parameters):
            addresses = *first, lines, executor.scratch.address
            executor.gpu.launch(launch.kernel, launch.grid, launch.block, addresses)
