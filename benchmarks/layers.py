"""How close each layer's commands come to the speed of a large matrix product in float32."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np

from benchmarks.common import STOCK_SPECS, table
from lstmcore.backends.cpu.packing import aligned_floats
from lstmcore.config.optimization import DEFAULT
from lstmcore.engine.execution import Executor, Sample
from lstmcore.engine.noise import Noise
from lstmcore.engine.workers import Workers
from lstmcore.network.network import Network
from lstmcore.network.vgsl import parse_spec
from lstmcore.network.weights import initial_weights
from lstmcore.plan.commands import LINES_PER_TASK, Command
from lstmcore.plan.request import Request

CLASSES, LABELS, ASPECT, REPEATS = 111, 50, 19, 15
FRONT_END = "front end"


def layers() -> None:
    """Milliseconds per line and share of the sgemm limit, by layer (20 seconds)."""
    with Workers(1):
        square = np.ones((1536, 1536), np.float32)
        limit = (
            2 * len(square) ** 3 / min(_seconds(lambda: square @ square) for _ in range(REPEATS))
        )
    print(f"\nsgemm: {limit / 1e9:.0f} GFLOP/s on one core")
    rows = (
        (name, layer, f"{1e3 * seconds:.2f}", f"{100 * flops / seconds / limit:.0f}%")
        for name, spec in STOCK_SPECS.items()
        for layer, seconds, flops in _profile(parse_spec(spec, CLASSES))
    )
    table("Network, Layer, ms per line, Share of sgemm", rows)


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _profile(network: Network) -> Iterator[tuple[str, float, float]]:
    """Yield each layer's seconds and products' operations per line, forward and backward.

    The first convolution's update counts in full, though only the pooling's winners are summed.
    """
    height, rng = network.input.height, np.random.default_rng(0)
    executor = Executor(Request(network, height, CLASSES - 1, int16=True), DEFAULT, None)
    weights, gradient = initial_weights(network, 0, CLASSES - 1), aligned_floats(network.size)
    for block in executor.weights.blocks:
        executor.weights.pack(block, weights)
    pixels = rng.uniform(-1, 1, (height, height * ASPECT, 1)).astype(np.float32)
    samples = [Sample(pixels, Noise(0), rng.integers(CLASSES - 1, size=LABELS))] * LINES_PER_TASK
    commands, frames = (
        executor.start(samples, gradient).plan.commands,
        network.frames(pixels.shape[1]),
    )
    owners = list(_owners(network, commands))
    groups = [list(run) for _, run in groupby(range(len(commands)), owners.__getitem__)]
    spans = [range(group[0], group[-1] + 1) for group in groups]
    times = []
    for _ in range(REPEATS):
        batch = executor.start(samples, gradient)
        times.append([_seconds(lambda: batch.advance(span)) for span in spans])  # noqa: B023
    seconds: Counter[str] = Counter()
    flops: Counter[str] = Counter()
    for span, best in zip(spans, np.min(times, axis=0), strict=True):
        seconds[owners[span[0]]] += best / LINES_PER_TASK
    for owner, command in zip(owners, commands, strict=True):
        if block := command.gradient or next(iter(command.weights), None):
            rows = command.views[0].planes * command.views[0].steps.at(frames)
            flops[owner] += 2 * rows * block.rows * network.matrices[block.matrix].outputs
    yield from ((owner, seconds[owner], flops[owner]) for owner in seconds)
    yield "all", seconds.total(), flops.total()


def _owners(network: Network, commands: tuple[Command, ...]) -> Iterator[str]:
    """Name each command's layer. One without weights belongs to the layer before it."""
    owner = FRONT_END
    for command in commands:
        if command.loop is not None:
            owner = FRONT_END
        elif block := command.gradient or next(iter(command.weights), None):
            owner = network.matrices[block.matrix].name.split(":")[1]
        yield owner
