"""All the minibatches of a run, in order, and their file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lstmcore import hdf5
from lstmcore.batching.epochs import EpochPlanner


@dataclass(frozen=True, eq=False)
class Minibatches:
    """Minibatch `step` is `lines[offsets[step]:offsets[step + 1]]`, sorted by width."""

    lines: np.ndarray
    offsets: np.ndarray
    lines_per_epoch: int
    full_size: int
    lines_per_task: int
    statistics: dict[str, Any]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, step: int) -> list[int]:
        return self.lines[self.offsets[step] : self.offsets[step + 1]].tolist()

    def lines_before(self, step: int) -> int:
        return int(self.offsets[min(step, len(self))])


def draw_minibatches(
    planner: EpochPlanner, budget: int, lines_per_epoch: int, lines_per_task: int
) -> Minibatches:
    """Draw minibatches until they hold `budget` lines. A larger budget only adds to the end."""
    epochs: list[np.ndarray] = []
    sizes = [0]
    planned = 0
    while planned < budget:
        minibatches = planner.epoch(len(epochs))
        epochs.append(np.concatenate(minibatches).astype(np.int32))
        sizes += map(len, minibatches)
        planned += len(epochs[-1])
    offsets = np.cumsum(sizes)
    offsets = offsets[: np.searchsorted(offsets, budget) + 1]
    return Minibatches(
        np.concatenate(epochs)[: offsets[-1]],
        offsets,
        lines_per_epoch,
        planner.full_size,
        lines_per_task,
        planner.stats.summary(),
    )


def save_minibatches(path: Path, minibatches: Minibatches, key: str) -> None:
    with hdf5.create(path, "minibatches", key) as file:
        file["lines"], file["offsets"] = minibatches.lines, minibatches.offsets
        file.attrs.update(
            lines_per_epoch=minibatches.lines_per_epoch,
            full_size=minibatches.full_size,
            lines_per_task=minibatches.lines_per_task,
            statistics=json.dumps(minibatches.statistics),
        )


def load_minibatches(path: Path) -> Minibatches:
    with hdf5.open_file(path, "minibatches") as file:
        return Minibatches(
            file["lines"][()],
            file["offsets"][()],
            int(file.attrs["lines_per_epoch"]),
            int(file.attrs["full_size"]),
            int(file.attrs["lines_per_task"]),
            json.loads(file.attrs["statistics"]),
        )
