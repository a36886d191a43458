"""Training lines per second, beside lstmtraining and PyTorch."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from importlib.util import find_spec
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from benchmarks.choices import data
from benchmarks.common import LARGE_SPECS, TRAIN, compile_kernels, new_folder, run, table, train
from benchmarks.peer_lstmtraining import fastest_peer, lines_per_second
from lstmcore.config.loading import load_settings
from lstmcore.config.optimization import DEFAULT
from lstmcore.corpus.store import Corpus
from lstmcore.engine.workers import Workers
from lstmcore.plan.commands import LINES_PER_TASK
from lstmcore.plan.compiler import compile_plan
from lstmcore.plan.listing import measure
from lstmcore.plan.request import Request
from lstmcore.steps import Job, load, merge
from lstmcore.steps.train import state_after
from lstmcore.training.initialise import initialise
from lstmcore.training.stage import read_inputs
from lstmcore.training.trainer import Trainer

OTHER_SPECS = {
    "Lbx": "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lbx96 Lbx96 O1c1]",
    "L2xy": "[1,36,0,1 Ct3,3,16 Mp3,3 L2xy16 Lfys48 Lfx192 O1c1]",
    "two convolutions": "[1,36,0,1 Ct3,3,16 Mp3,3 Ct3,3,32 Lfys48 Lfx96 Lrx96 Lfx192 O1c1]",
}
TYPICAL_FRAMES = 230


@cache
def _corpus_file() -> Path:
    path = new_folder() / "corpus.h5"
    load.run(Job(load_settings((), {"ground_truth": [data(TRAIN)]})), path)
    return path


@cache
def _corpus() -> Corpus:
    """Open the Fraktur lines with their images cached, as after a run's first epoch."""
    corpus = Corpus(_corpus_file())
    for line in corpus.train:
        corpus.image(line)
    return corpus


@contextmanager
def trainer_for(workers: Workers, changes: dict[str, Any]) -> Iterator[Trainer]:
    """Yield the real trainer in its augmenting stage, after one step."""
    usual = {
        "ground_truth": [data(TRAIN)],
        "merge.short_lines_first": 0,
        "merge.opening_lines": 0,
    }
    settings, folder = load_settings((), usual | changes), new_folder()
    start, plan = folder / "start.h5", folder / "minibatches.h5"
    initialise(_corpus(), settings, start, "benchmark")
    merge.run(Job(settings), _corpus(), start, plan)
    inputs = read_inputs(_corpus(), start, plan, settings, "benchmark")
    trainer = Trainer(inputs, state_after(start, inputs), workers)
    trainer.state.stage = 1
    trainer.step()
    yield trainer


def advance(trainer: Trainer, lines: int) -> float:
    """Train on about `lines` lines, and return the lines per second.

    A minibatch holds lines of one width, so the first few would be no fair sample. These are
    spread evenly over an epoch that is sorted by width.
    """
    plan, sizes = trainer.inputs.minibatches, trainer.inputs.corpus.sizes
    epoch = [step for step in range(len(plan)) if plan.lines_before(step) < plan.lines_per_epoch]
    epoch.sort(key=lambda step: (sizes[plan[step], 0] / sizes[plan[step], 1]).mean())
    count = round(len(epoch) * min(lines / plan.lines_per_epoch, 1))
    steps = sorted(epoch[(2 * index + 1) * len(epoch) // (2 * count)] for index in range(count))
    began = time.perf_counter()
    for trainer.state.step in steps:
        trainer.step()
    return sum(len(plan[step]) for step in steps) / (time.perf_counter() - began)


def rate(cores: int, changes: dict[str, Any]) -> float:
    """Time a whole epoch, whose lines are as wide on average as the peers' 300."""
    with Workers(cores) as workers, trainer_for(workers, changes) as trainer:
        return advance(trainer, trainer.inputs.minibatches.lines_per_epoch)


def peers() -> None:
    """Lines per second beside the peers, for the stock networks (4 minutes)."""

    def three_epochs(cores: int) -> list[object]:
        speed = train(data(TRAIN), "--epochs", 3, "--cores", cores).lines_per_second
        others = [fastest_peer(cores)]
        if find_spec("torch"):
            torch = run(sys.executable, "-m", "benchmarks.peer_torch", data(TRAIN), cores)
            others.append(float(torch.output))
        return _compared("default", cores, speed, *others)

    compile_kernels()
    rows = chain(map(three_epochs, (1, 2)), starmap(_one_epoch, LARGE_SPECS.items()))
    header = "Network, Cores, lstmcore, lstmtraining, Ratio, PyTorch, Ratio"
    table(header, ([*row, "", ""][:7] for row in rows))


def other_networks() -> None:
    """The same for three other kinds of layer (2 minutes)."""
    table("Network, Cores, lstmcore, lstmtraining, Ratio", starmap(_one_epoch, OTHER_SPECS.items()))


def _one_epoch(name: str, spec: str) -> list[object]:
    return _compared(name, 1, rate(1, {"network.spec": spec}), lines_per_second(spec))


def _compared(name: str, cores: int, ours: float, *others: float) -> list[object]:
    cells = (cell for each in others for cell in (f"{each:.1f}", f"{ours / each:.2f}x"))
    return [name, cores, f"{ours:.1f}", *cells]


def options() -> None:
    """Each option of the compiler changed alone (2 minutes)."""
    flags = [each.name for each in fields(DEFAULT) if each.default is True]
    changes: list[tuple[str, Any]] = [(name, False) for name in flags]
    changes += [("memory_compression_level", 0), ("memory_compression_level", 2)]
    changes += [("min_deriv_time", 20), ("max_deriv_time", 200), ("max_deriv_time_relative", -20)]

    def row(label: str, change: dict[str, Any]) -> list[object]:
        with Workers(1) as workers, trainer_for(workers, change) as trainer:
            model, chosen = trainer.inputs.model, trainer.inputs.settings.optimization
            request = Request(model.network, model.network.tallest_input, model.codec.blank)
            figures = measure(compile_plan(request, chosen), TYPICAL_FRAMES, LINES_PER_TASK)
            sizes = figures.bytes_copied, figures.bytes_zeroed, figures.arena_bytes
            speed = advance(trainer, 400)
        return [label, figures.commands, *(f"{size / 1e6:.1f}" for size in sizes), f"{speed:.0f}"]

    cases = [("defaults", {})]
    cases += [
        (f"`{name}: {str(to).lower()}`", {f"optimization.{name}": to}) for name, to in changes
    ]
    header = "Setting, Commands, Copied MB, Zeroed MB, Arena MB, Lines/s"
    table(header, (row(*case) for case in cases))
