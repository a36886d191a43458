"""What would hold many cores back, as far as one core can show it."""

import os
import shutil
import subprocess
import sysconfig
import time
from typing import Any

from benchmarks.common import new_folder, table
from benchmarks.throughput import advance, trainer_for
from lstmcore.engine.workers import Workers
from lstmcore.training.trainer import Trainer

SPY = shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy")
SPY_RATE, SPY_SECONDS = 1000, 8


class _TimedWorkers(Workers):
    """One core that counts the time spent in maps of several items, which threads would share."""

    shared = 0.0
    _depth = 0

    def map(self, function: Any, items: Any) -> list[Any]:
        items, began = list(items), time.perf_counter()
        self._depth += 1
        results = super().map(function, items)
        self._depth -= 1
        if not self._depth and len(items) > 1:
            self.shared += time.perf_counter() - began
        return results


def serial_share() -> None:
    """The share of a step that only one core can work on (45 seconds)."""

    def row(size: int) -> list[object]:
        with _TimedWorkers(1) as workers:
            with trainer_for(workers, {"merge.minibatch_size": f"1:{size}"}) as trainer:
                workers.shared, began = 0.0, time.perf_counter()
                advance(trainer, 640)
                share = 1 - workers.shared / (time.perf_counter() - began)
                locked = f"{100 * _share_in_gil(trainer):.1f}%" if SPY else ""
            return [size, f"{100 * share:.1f}%", locked]

    table("Minibatch, Not spread over threads, Holding the GIL", map(row, (16, 32, 64)))


def _share_in_gil(trainer: Trainer) -> float:
    """Let py-spy, on another core, count how often this process holds the GIL while it trains."""
    stacks = new_folder() / "stacks.txt"
    sampling = "--gil", "--nonblocking", "--rate", SPY_RATE, "--duration", SPY_SECONDS
    command = SPY, "record", "--pid", os.getpid(), *sampling, "-f", "raw", "-o", stacks
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as spy:
        while spy.poll() is None:
            advance(trainer, 320)
    samples = sum(int(line.split()[-1]) for line in stacks.read_text("utf-8").splitlines())
    return samples / (SPY_RATE * SPY_SECONDS)
